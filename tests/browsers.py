"""The installed Chromium and Firefox, through Selenium."""

import shutil
import time
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

BROWSERS = {
    "chromium": ("chromedriver", ["google-chrome", "chromium", "chromium-browser"]),
    "firefox": ("geckodriver", ["firefox-esr", "firefox"]),
}


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def open(self, url, width=1200, height=800):
        self.driver.get("about:blank")
        self.resize(width, height)
        self.driver.get(url)

    def resize(self, width, height=800):
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport={"width": width, "height": height}
        )

    def find(self, selector):
        self.wait(lambda: bool(self.texts(selector)), True)
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        self.find(selector).click()

    def fill(self, selector, text):
        """As a paste does."""
        paste = "const [box, text] = arguments; box.focus(); box.value = text;"
        self.run(paste + "box.dispatchEvent(new Event('input'))", self.find(selector), text)

    def texts(self, selector):
        """Of the elements that can be seen."""
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter((node) => node.checkVisibility()).map((node) => node.textContent)",
            selector,
        )

    def expect(self, selector, *texts):
        self.wait(lambda: self.texts(selector), list(texts))

    def expect_part(self, selector, part):
        self.wait(lambda: part in (shown := "".join(self.texts(selector))) or shown, True)

    def wait(self, look, expected):
        deadline = time.monotonic() + 90  # only ends a test that has failed
        while (seen := look()) != expected:
            assert time.monotonic() < deadline, f"{seen!r} is not {expected!r}"
            time.sleep(0.2)


@contextmanager
def browser(name):
    driver_name, programs = BROWSERS[name]
    driver, program = shutil.which(driver_name), next(filter(None, map(shutil.which, programs)), "")
    if not (driver and program):
        pytest.skip(f"needs {name} and {driver_name} on PATH")
    if name == "firefox":
        options, service = webdriver.FirefoxOptions(), webdriver.FirefoxService(driver)
    else:
        options, service = webdriver.ChromeOptions(), webdriver.ChromeService(driver)
        for flag in ("--no-sandbox", "--disable-quic", "--disable-dev-shm-usage"):
            options.add_argument(flag)
    options.add_argument("--headless")
    options.binary_location, options.enable_bidi = program, True
    with (webdriver.Firefox if name == "firefox" else webdriver.Chrome)(
        options, service
    ) as started:
        yield Page(started)
