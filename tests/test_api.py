import asyncio
import json
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wherefrom
from wherefrom.errors import SHOWN_PROBLEMS, ProblemLog
from wherefrom.items import ESTIMATE_COLUMNS, ITEM_SCHEMA
from wherefrom.items.tags import read_tags, read_tags_apart
from wherefrom.request import Request
from wherefrom.web.api import MAX_BODY_BYTES, MAX_ITEMS, MAX_KEYS, create_app
from wherefrom.web.api_batches import SMALL_BODY_BYTES, Answerer, RequestBatcher
from wherefrom.web.server import MAX_DEPTH, address, listen, server_for

TRIP = [
    {"user": "ana", "keywords": "lisboa; tram 28", "taken": "31/05/2019 14:30", "lat": None, "lng": None},
    {"user": "ana", "keywords": "cat", "taken": "01/06/2019 09:00", "lat": None, "lng": None},
    {"user": "bo", "keywords": "glimmox; Paris, Texas", "taken": None, "lat": 33.66, "lng": -95.55},
    {"user": None, "keywords": "zorblat", "taken": "never", "lat": None, "lng": None},
    {"user": None, "keywords": "IMG_0042", "taken": None, "lat": None, "lng": None},
]
# In one table, many of these would change the answers of others.
NEIGHBOURS = [
    {"owner": "ana", "tags": "kyoto, temple", "taken": "2019-05-31 14:30:00"},
    {"owner": "ana", "tags": "cat", "taken": "2019-05-31T14:31:00Z"},
    {"owner": "owner1", "tags": ["lisboa"], "taken": "2019-05-31 14:30:00"},  # the model knows this owner
    {"owner": "owner1", "title": "cat", "taken": "2019-05-31 14:31:00"},
    {"owner": "owner2", "title": "cat", "taken": "31/05/2019"},
    {"owner": "owner2", "title": "cat", "taken": "01/06/2019"},
    {"tags": "glimmox", "latitude": 48.2, "longitude": 16.37},
    {"tags": "glimmox, geo:lat=59.9, geo:lon=10.7"},
    {"tags": "glimmox", "GPSLatitude": 33.9, "GPSLatitudeRef": "S", "GPSLongitude": 18.4},
    {"tags": "glimmox", "lat": 139.7, "lon": 35.7},
    {"tags": "glimmox"},
    {"keywords": "Paris, Texas; bridge"},
    {"tags": "new york, bridge"},
    {"tags": '"new york" bridge night'},
    {"tags": "#porto #sunset"},
    {"caption": "Springfield", "state": "Illinois"},
    {"title": "Springfield", "path": "Screenshot 1.png"},
    {},
]


@contextmanager
def served(model):
    with listen("127.0.0.1", 0) as sock:
        server = server_for(create_app(model, sock))
        thread = threading.Thread(target=server.run, args=([sock],))
        with httpx.Client(base_url=address(sock), trust_env=False, timeout=60) as client:
            thread.start()
            try:
                yield client
            finally:
                server.should_exit = True
                thread.join()


@pytest.fixture(scope="module")
def model(trained_folder):
    return wherefrom.load(trained_folder)


@pytest.fixture(scope="module")
def api(model):
    with served(model) as client:
        yield client


@pytest.fixture
def answerer(model):
    return Answerer(model._method, ProblemLog())


def locate(api, records, **options):
    response = api.post("/locate", content=json.dumps(records), params=options)
    assert response.status_code == 200, response.text
    return response.json()


@pytest.mark.parametrize("options", [{}, {"always": True, "details": True}, {"within": "PT"}])
def test_answers_are_the_models(api, model, options):
    assert locate(api, TRIP, **options) == model.locate(pl.DataFrame(TRIP), **options).to_dicts()


def test_alternatives_are_json(api, model):
    [answer] = locate(api, [{"title": "Springfield"}], alternatives=3)
    expected = model.locate(pl.DataFrame({"title": ["Springfield"]}), alternatives=3)["alternatives"].item()
    assert answer["alternatives"] == json.loads(expected) != []


def test_what_was_sent_comes_back(api):
    sent = [
        {"id": 10**30, "tags": ["kyoto"], "extra": {"a": [1, 2.5, None, {"b": True}]}, "": "<script>"},
        {"id": "007", "title": "Kyoto \ud83d", "extra": "=1+1", "\udc00": 1.0},
    ]
    answers = locate(api, [record | {"radius_km": "stale"} for record in sent])
    for record, answer in zip(sent, answers, strict=True):
        assert answer.pop("radius_km") < 100
        assert json.dumps({key: answer[key] for key in answer if key not in ESTIMATE_COLUMNS}) == json.dumps(
            record
        )


def test_mixed_types_and_bad_cells(api):
    records = [
        {"tags": ["kyoto", 28, None, {"a": 1}], "taken": 1_559_313_000, "owner": 7},
        {"tags": "kyoto, temple", "taken": "soon", "owner": {"a": 1}, "title": 2019.0},
        {"tags": {"a": 1}, "title": ["Kyoto", True], "accuracy": 10**30, "utc_offset": []},
        {"tags": "kyoto", "latitude": 135.8, "longitude": "35 N"},
        {"tags": "kyoto", "title": "x" * 1_000_001},
        {"tags": 5, "latitude": "35°1'N", "longitude": 135.8},
    ]
    answers = locate(api, records)
    assert [round(answer["estimated_latitude"]) for answer in answers] == [35] * 6
    assert [answer["estimated_by"] == "given" for answer in answers] == [False] * 5 + [True]


def test_nothing_to_go_on(api):
    assert locate(api, []) == []
    assert [answer["evidence"] for answer in locate(api, [{}, {"colour": "red"}])] == ["no text to go on"] * 2


def test_bad_cells_are_logged_only_at_first(answerer, caplog):
    for _ in range(SHOWN_PROBLEMS + 5):
        answerer.answer([{"latitude": "north", "longitude": 1}], Request())
    assert len(caplog.records) == SHOWN_PROBLEMS


@pytest.mark.parametrize("request_", [Request(), Request(always=True, details=True, alternatives=2)])
def test_a_gathered_answer_is_the_lone_one(answerer, request_):
    records = [record for record in NEIGHBOURS if answerer.can_share([record])]
    alone = [answerer.answer([record], request_)[0] for record in records]
    assert len(records) == len(NEIGHBOURS) - 3
    assert answerer.answer(records, request_) != alone
    assert answerer.answer_each(records, request_) == alone
    assert answerer.answer_each(records[::-1], request_) == alone[::-1]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.none() | st.text('ab ,,;;|"#&[]', max_size=8), min_size=1, max_size=8))
def test_tags_read_apart(cells):
    lone = [read_tags(pl.Series([cell], dtype=pl.String), None).to_list()[0] for cell in cells]
    assert read_tags_apart(pl.Series(cells, dtype=pl.String)).to_list() == lone


def test_requests_at_once_get_their_own_answers_and_errors(answerer):
    asked = [([record], Request(always=always)) for record in NEIGHBOURS for always in (False, True)]
    asked.append((TRIP, Request()))
    batcher = RequestBatcher(answerer)

    async def at_once():
        jobs = [*asked, ([{}], Request(within="Nowhere at all"))]
        return await asyncio.gather(
            *(batcher.answer(*job, body_bytes=9) for job in jobs), return_exceptions=True
        )

    *answers, error = asyncio.run(at_once())
    assert isinstance(error, wherefrom.InputError)
    for (records, request), answer in zip(asked, answers, strict=True):
        estimates = answerer.answer(records, request)
        assert json.loads(answer) == [one | two for one, two in zip(records, estimates, strict=True)]


def connection(api):
    return socket.create_connection((api.base_url.host, api.base_url.port), timeout=10)


def settle(api):
    """Turn the server's loop often enough for it to have acted on all that was sent."""
    for _ in range(15):
        api.get("/health")


def head(length):
    return b"POST /locate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length


@pytest.mark.parametrize(
    "records",
    [[{"id": "x" * SMALL_BODY_BYTES}], [{}] * 300, [{}] * 2],
    ids=["long", "many items", "small"],
)
def test_abandoned_requests_are_not_computed(api, monkeypatch, records):
    started, may_end, computed = threading.Semaphore(0), threading.Event(), []

    def held(self, records, request):
        computed.append(records)
        started.release()
        may_end.wait(60)
        return [{}] * len(records)

    monkeypatch.setattr(Answerer, "answer", held)
    body = json.dumps(records).encode()
    for number in range(5):
        with connection(api) as client:
            client.sendall(head(len(body)) + body)
            assert number or started.acquire(timeout=10)
            settle(api)
    settle(api)
    may_end.set()
    assert locate(api, records) == records
    assert len(computed) == 2  # the one that was under way, and the last


@pytest.mark.parametrize(
    "sent",
    [b"", b"POST /loc", head(9)[:-2], head(9), head(9) + b"[{", head(2) + b"[]POST"],
    ids=["nothing", "line", "headers", "no body", "half a body", "second request"],
)
def test_a_stalled_upload_is_closed(api, monkeypatch, sent):
    monkeypatch.setattr("wherefrom.web.server.STALLED_SECONDS", 0.1)
    with connection(api) as client:
        client.sendall(sent)
        assert client.makefile("rb").read().count(b"200 OK") == sent.count(b"[]")


def test_a_slow_upload_and_a_slow_answer_are_waited_for(api, monkeypatch):
    monkeypatch.setattr("wherefrom.web.server.STALLED_SECONDS", 0.4)
    monkeypatch.setattr(Answerer, "answer", lambda *_: time.sleep(0.6) or [{}, {}])
    with connection(api) as client:
        client.sendall(head(7))
        for byte in b"[{},{}]":
            time.sleep(0.08)
            client.sendall(bytes([byte]))
        assert b"200 OK" in client.recv(100)


def test_a_large_request_holds_up_no_other(api, monkeypatch):
    started, may_end, answer = threading.Event(), threading.Event(), Answerer.answer

    def held(self, records, request):
        started.set()
        may_end.wait(60)
        return answer(self, records, request)

    monkeypatch.setattr(Answerer, "answer", held)
    large = threading.Thread(target=locate, args=(api, [{"notes": "a " * SMALL_BODY_BYTES}]))
    large.start()
    try:
        assert started.wait(60)
        assert api.get("/health").json()["status"] == "ok"
        assert locate(api, [{"tags": "kyoto"}])[0]["estimated_place"].startswith("Kyoto")
        assert large.is_alive()
    finally:
        may_end.set()
        large.join()


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "not JSON"),
        (b'[{"tags": ', 400, "not JSON"),
        (b'[{"tags": "K\xf6ln"}]', 400, "not UTF-8"),
        (b'[{"latitude": NaN}]', 400, "NaN"),
        (b'[{"latitude": 1e999}]', 400, "too large"),
        (b"[" + b"9" * 100_000 + b"]", 400, "too large"),
        (b"[" * 1_000_000, 400, "nested"),
        (b'[{"a\\\\":' + b"[" * MAX_DEPTH + b"]" * MAX_DEPTH + b"}]", 400, "nested"),
        (b'{"tags": "kyoto"}', 422, "a list"),
        (b'[{}, "kyoto"]', 422, "Item 1"),
        (json.dumps([{}] * (MAX_ITEMS + 1)), 413, "items"),
        (json.dumps([{key: 0} for key in range(MAX_KEYS + 1)]), 413, "keys"),
        (b" " * (MAX_BODY_BYTES + 1), 413, "bytes"),
        ([b" " * 1_000_000] * 11, 413, "bytes"),  # chunked
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_bad_bodies(api, body, status, words):
    response = api.post("/locate", content=body)
    assert (response.status_code, words in response.json()["detail"]) == (status, True)


def test_brackets_in_a_text_are_not_nesting(api):
    assert locate(api, [{"title": '\\"' + "[" * 500}])


@pytest.mark.parametrize("query", ["alternatives=11", "always=maybe", "within=zzzz", "pixels=true"])
def test_bad_options(api, query):
    response = api.post(f"/locate?{query}", json=[{"tags": "kyoto"}])
    assert response.status_code == 422
    assert query.partition("=")[0] in response.json()["detail"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Host": "site.example", "Origin": "http://site.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_sites_are_refused(api, headers, status):
    response = api.get("/health", headers=headers)
    assert (response.status_code, response.headers["x-content-type-options"]) == (status, "nosniff")


def test_the_schema_has_every_column(api):
    document = api.get("/openapi.json").json()
    body = document["paths"]["/locate"]["post"]["requestBody"]["content"]["application/json"]
    assert set(body["schema"]["items"]["properties"]) == set(ITEM_SCHEMA) - {"histogram"}
    answers = locate(api, body["example"], details=True, alternatives=1)
    described = document["components"]["schemas"]
    assert described["Answer"]["required"] == list(ESTIMATE_COLUMNS)
    assert answers[0].keys() <= described["Answer"]["properties"].keys()
    assert list(answers[0]["alternatives"][0]) == described["Alternative"]["required"]


def test_the_documentation_needs_no_other_site(api):
    page = api.get("/", follow_redirects=True).text
    files = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert files
    assert "//" not in page
    assert all(api.get(file).status_code == 200 for file in files)


def test_a_papers_method(geotagged):
    model, records = wherefrom.train(geotagged, method="popescu"), [{"tags": "zorblat", "path": "a.jpg"}]
    with served(model) as api:
        assert locate(api, records) == model.locate(pl.DataFrame(records)).to_dicts()
        assert "Only fusion" in api.post("/locate?within=PT", json=records).json()["detail"]


def test_a_model_that_opens_files_is_refused(geotagged, tmp_path, command):
    from PIL import Image

    Image.new("RGB", (32, 32), "red").save(tmp_path / "a.png")
    pictured = geotagged.with_columns(path=pl.lit(str(tmp_path / "a.png")))
    wherefrom.train(pictured, method="tavares-colour").save(tmp_path / "model")
    assert "never opens a file" in command(f"serve -m {tmp_path / 'model'} --port 0", 1).err


def test_ports_and_hosts_that_cannot_be_used(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "in use. Choose another with --port" in command(f"serve --port {taken.getsockname()[1]}", 1).err
        )
    assert "--port must be" in command("serve --port 70000", 1).err
    assert "--host must be" in command("serve --host .. --port 0", 1).err


@pytest.mark.skipif(sys.platform == "win32", reason="has no signals")
@pytest.mark.parametrize(("stop", "last"), [(signal.SIGINT, "Interrupted."), (signal.SIGTERM, "Terminated.")])
def test_the_command_serves_on_loopback_and_stops_in_one_line(api, stop, last):
    line = [sys.executable, "-m", "wherefrom", "serve", "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            assert httpx.get(f"{url}/health", trust_env=False, timeout=60).json()["method"] == "fusion"
            process.send_signal(stop)
            assert (process.wait(60), process.stderr.read()) == (128 + stop, last + "\n")
        finally:
            process.kill()


@pytest.mark.parametrize(
    "record",
    [
        {"Latitude (°S)": 33.5, "Longitude (°W)": 70.5},
        {"lat": 33.5, "N/S": "S", "lon": 70.5, "E/W": "W"},
    ],
)
def test_hemispheres_are_read_as_in_a_table(api, record):
    [answer] = locate(api, [record])
    assert (answer["estimated_latitude"], answer["estimated_longitude"]) == (-33.5, -70.5)
