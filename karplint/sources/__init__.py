"""Turns paths, charts, Applications and revisions into manifests that know their origin."""
