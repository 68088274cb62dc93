"""The Dagster wiring. What is built, and when it is stale, is decided elsewhere."""

import warnings

import dagster as dg

# We rely on checks per partition, a preview API, and pin Dagster accordingly.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)
warnings.filterwarnings("ignore", category=dg.BetaWarning)
