"""A real review server on loopback, and headless Chromium."""

import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from wherefrom.model import Model
from wherefrom.pipeline.inputs import Reader
from wherefrom.request import Request
from wherefrom.web.review import review_app
from wherefrom.web.review_session import ReviewSession
from wherefrom.web.server import listen, server_for


@contextmanager
def browser():
    """The system's Chromium, or else the one from `playwright install chromium`."""
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


@contextmanager
def reviewing(source, *, model=None, private=(), **request):
    """Gives the page's address."""
    with listen("127.0.0.1", 0) as listening:
        session = ReviewSession([str(source)], Reader(), model or Model(), Request(**request))
        app, address = review_app(session, listening, private)
        server = server_for(app)
        thread = threading.Thread(target=server.run, args=[[listening]])
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
