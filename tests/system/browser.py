"""Opens a page in headless Chromium, where it must log no error and fetch nothing."""
import json
import sys

from harness import ROOT, Case
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

sys.path.append(str(ROOT / "tests/benchmark"))
from chromium import start_browser, wait_until_drawn  # noqa: E402


class WithBrowser(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        super().setUp()
        self.addresses = set()
        self.browser.get("about:blank")
        self.browser.get_log("performance")
        self.emulate()

    def emulate(self, width=1400, scheme="light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        size = {"width": width, "height": 1100, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def visit(self, address):
        self.addresses.add(address.partition("#")[0])
        self.browser.get("about:blank")
        self.browser.get(address)
        wait_until_drawn(self.browser)

    def open(self, result, state=""):
        self.visit(f"{(result.folder / 'report.html').as_uri()}#{state}")

    def settle(self):
        """Lets the page answer a change of its address."""
        self.browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def follow(self, text):
        """Clicks the first visible link that holds the text."""
        self.browser.find_element(By.PARTIAL_LINK_TEXT, text).click()
        self.settle()

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()
        self.settle()

    def figure(self, title):
        path = f"//figure[starts-with(figcaption, '{title}')][not(ancestor::*[@hidden])]"
        return self.browser.find_element(By.XPATH, path)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])
        events = [json.loads(e["message"])["message"] for e in self.browser.get_log("performance")]
        requests = {
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        }
        self.assertEqual(requests - {"data:,"}, self.addresses)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)
