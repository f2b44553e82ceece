#!/usr/bin/env bash
# Install the last commit as a user would, outside the checkout, and use it.
#   tests/installs.sh [wheel] [git] [oldest]     all three by default
# OLD_PYTHON and NEW_PYTHON name the interpreters.
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
old_python=${OLD_PYTHON:-python3.11}
new_python=${NEW_PYTHON:-python3.13}
work=$(mktemp -d)
trap 'chmod -R u+w "$work" && rm -rf "$work"' EXIT
unset PYTHONPATH NUMBA_CACHE_DIR
cd "$work"
git clone --quiet "$repository" source

# Root ignores permissions unless it gives up that right.
obeying_permissions=()
if [[ $EUID == 0 ]]; then
    obeying_permissions=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override)
fi

install() {
    "$1" -m venv "$2"
    "$2/bin/pip" install --quiet --no-compile "${@:3}"
}

# The projection onto the polyhedral cone needs a kernel, whose compilation takes time.
certifies() {
    printf '3,-1,0\n-1,2,1\n0,1,1\n' >X.csv
    printf '1,-1,0\n0,1,-1\n0,0,1\n1,1,-3\n' >A.csv
    "$@" maximize X.csv --cone polyhedral:A.csv -o v.csv
    "$@" certify X.csv v.csv --cone polyhedral:A.csv --global --time-limit 120 -o v.json
    "$@" verify v.json --matrix X.csv --cone polyhedral:A.csv
}

works_read_only() {
    mkdir -p "$1/home"
    chmod -R a-w "$1"
    local user=("${obeying_permissions[@]}" env -u XDG_CACHE_HOME HOME="$work/$1/home")
    certifies "${user[@]}" "$1/bin/coneverify"
    [[ -z $(find "$1" -name '*.nbi') ]]
    chmod -R u+w "$1"
}

works_with_no_extras() {
    works_read_only "$1"
    certifies "$1/bin/coneverify"
    [[ -n $(find "$1" -name '*.nbi') ]]
    "$1/bin/python" source/examples/demo.py
    for extra in plot sklearn; do
        message=$("$1/bin/python" -c "import coneverify.$extra" 2>&1) && return 1
        read -ra advice <<<"$(sed -n 's/.*Run: \(.*\) (or .*/\1/p' <<<"$message")"
        "$1/bin/python" -m "${advice[@]}" --quiet --no-compile
        "$1/bin/python" -c "import coneverify.$extra"
    done
}

from_wheel() {
    install "$old_python" wheel pip
    wheel/bin/pip wheel --quiet --no-deps --wheel-dir dist ./source
    install "$old_python" wheel dist/*.whl
    works_with_no_extras wheel
}

from_git() {
    install "$new_python" git "git+file://$work/source"
    works_with_no_extras git
}

from_oldest() {
    sed -n '/^dependencies/,/^dev/s/.*"\(.*\)>=\(.*\)".*/\1==\2/p' source/pyproject.toml >oldest.txt
    install "$old_python" oldest --requirement oldest.txt --editable './source[dev]'
    (cd source && ../oldest/bin/pytest --quiet)
}

for way in ${*:-wheel git oldest}; do
    "from_$way"
    echo "passed: $way"
done
