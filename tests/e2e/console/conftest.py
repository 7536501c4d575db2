"""Chromium, on a server's console. With CONSOLE_SCREENSHOTS=FOLDER, tests leave pictures there."""

import os
import shutil
import site
import uuid
from pathlib import Path

import pytest

from tools import console
from tools.environments import python_of
from tools.server import HOST, PASSWORD, PATIENCE_SECONDS, USER, Server, firn_program

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
]


@pytest.fixture(scope="module")
def playwright():
    site.addsitedir(str(next(python_of("browser").parent.parent.glob("lib/python*/site-packages"))))
    from playwright import sync_api

    sync_api.expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    return sync_api


@pytest.fixture(scope="module")
def expect(playwright):
    return playwright.expect


@pytest.fixture(scope="module")
def browser(playwright):
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert program, "These tests need `chromium` on PATH, or its path in CHROMIUM."
    console.build(firn_program().parent)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture(scope="module")
def console_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def admin(console_server):
    """`admin(text)` runs a statement through the driver, in a new database whose name is `admin.database`."""
    with console_server.connect() as connection:

        def run(text):
            return connection.cursor().execute(text).fetchall()

        run.database = f"DB_{uuid.uuid4().hex[:6].upper()}"
        run(f"create database {run.database}")
        yield run
        run(f"drop database {run.database}")


class Tab:
    """What a user does with a page."""

    def __init__(self, page):
        self.page = page
        self.editor = page.get_by_role("textbox", name="SQL")
        self.results = page.get_by_role("region", name="Results")
        self.alert = page.get_by_role("alert")
        self.cells = page.get_by_role("gridcell")

    def log_in(self, user=USER, password=PASSWORD):
        self.page.get_by_label("User").fill(user)
        self.page.get_by_label("Password").fill(password)
        self.page.keyboard.press("Enter")

    def run(self, script):
        self.editor.fill(script)
        self.editor.press("Control+Shift+Enter")

    def click(self, role, name):
        self.page.get_by_role(role, name=name, exact=True).click()

    def picture(self, name):
        if folder := os.environ.get("CONSOLE_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / f"{name}.png")


@pytest.fixture
def open_tab(browser):
    """`open_tab(server)` shows its login page. A script's error, or a foreign request, fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 760})
    context.set_default_timeout(1000 * PATIENCE_SECONDS)
    faults = []

    def open_on(server):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: server.url in request.url or faults.append(request.url))
        page.goto(server.url)
        return Tab(page)

    yield open_on
    context.close()
    assert faults == []


@pytest.fixture
def tab(open_tab, console_server, admin, expect):
    """Logged in as the administrator, with the worksheet in `admin`'s database."""
    opened = open_tab(console_server)
    opened.log_in()
    opened.page.get_by_role("combobox", name="Database").select_option(admin.database)
    expect(opened.page.get_by_role("combobox", name="Schema")).to_have_value("PUBLIC")
    return opened
