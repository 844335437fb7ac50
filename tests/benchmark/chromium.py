"""A headless Chromium that can reach no host."""
import shutil
import time

from selenium import webdriver
from selenium.webdriver.chrome.service import Service


def start_browser() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    for argument in [
        "--headless=new",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1400,1100",
    ]:
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def wait_until_drawn(browser: webdriver.Chrome) -> None:
    deadline = time.monotonic() + 60
    while not browser.execute_script("return document.body.dataset.tab"):
        if time.monotonic() > deadline:
            raise TimeoutError(browser.get_log("browser"))
        time.sleep(0.01)
