"""`onlinelearn book` with empty caches: when the browser has the playground, and when the book."""

import os
import re
import subprocess
import sys
import tempfile
import time

from playwright.sync_api import sync_playwright

from tests.benchmarks.timing import report
from tests.browsers import launch


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        caches = {"NUMBA_CACHE_DIR": f"{folder}/kernels", "ONLINELEARN_CACHE": f"{folder}/pages"}
        environment = os.environ | caches | {"BROWSER": f"{sys.executable} -c pass %s"}
        command = [sys.executable, "-m", "onlinelearn", "book", "--output", f"{folder}/site"]
        began = time.perf_counter()
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as book:
            try:
                address = re.search(r"http://\S+", book.stdout.readline())[0]
                page = launch(playwright, "chromium").new_page()
                page.goto(address)
                page.wait_for_selector(".ol-marks path", state="attached")
                report("the playground has a curve", time.perf_counter() - began)
                page.wait_for_url(address, timeout=1_200_000)
                report("the book appears", time.perf_counter() - began)
            finally:
                book.terminate()
