"""A seeded search for wrong verdicts. The rules are in docs/campaign.md."""
