site_name: coneverify
theme:
  name: readthedocs
  highlightjs: false
nav:
  - index.md
  - Certifying: [verdicts.md, global.md, search.md, command-line.md, files.md]
  - Cones: [catalogue.md, own-cone.md, projection.md]
  - Geometry: [geometry.md, spiked-model.md, parallel.md]
  - Teaching: [course.md, pictures.md, mathematics.md]
  - Reference: [limits.md, performance.md, campaign.md, api.md, code.md]
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            filters: ["!^_", "!_flat$"]
