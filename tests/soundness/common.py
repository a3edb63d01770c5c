"""What the three trials share."""

import os
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]


def wait_if_paused():
    """Idles while the file named by CAMPAIGN_PAUSE exists, so that a benchmark can have the machine."""
    while os.path.exists(os.environ.get("CAMPAIGN_PAUSE", "")):
        time.sleep(1)
