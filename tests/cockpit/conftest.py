import pytest

from tests.cockpit.visiting import CHROMIUM, NO_BROWSER, chromium

COUNT_PICTURES = """
window.pictures = 0;
const { prototype } = ImageBitmapRenderingContext, transfer = prototype.transferFromImageBitmap;
prototype.transferFromImageBitmap = function (bitmap) { transfer.call(this, bitmap); pictures++; };
"""


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip(NO_BROWSER)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(has_touch=True), []
    page.add_init_script(COUNT_PICTURES)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
    yield page
    page.close()
    assert not faults
