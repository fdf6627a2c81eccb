"""Takes the README's screenshot, of the page for examples/bill. It needs chromium, and uses the font Inter."""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

PROJECT = Path(__file__).parents[1]
ARGUMENTS = ("nodes", "examples/bill/cluster", "--live=examples/bill/live.yaml", "--format=html")


def main() -> None:
    html = subprocess.check_output([sys.executable, "-m", "karplint", *ARGUMENTS], cwd=PROJECT, text=True)
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1200, "height": 1190})
        page.set_content(html)
        page.locator(".node").first.click()
        page.screenshot(path=PROJECT / "docs/nodes.png")


if __name__ == "__main__":
    main()
