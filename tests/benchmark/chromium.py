"""A headless Chromium that can reach no host."""
import os
import shutil
import time
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service


# Selenium's own annotations are incomplete.
Browser = Any


def start_browser() -> Browser:
    options: Any = webdriver.ChromeOptions()
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses to run as root with it
    for argument in [
        "--headless=new",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1400,1100",
    ]:
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = shutil.which("chromedriver")
    if not driver:
        raise FileNotFoundError("chromedriver is not on the PATH")
    return webdriver.Chrome(service=Service(driver), options=options)


def wait_until_drawn(browser: Browser) -> None:
    deadline = time.monotonic() + 60
    while not browser.execute_script("return document.body.dataset.tab"):
        if time.monotonic() > deadline:
            raise TimeoutError(browser.get_log("browser"))
        time.sleep(0.01)
