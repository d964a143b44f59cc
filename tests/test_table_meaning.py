"""Tables that could be misread, or lose something on their way through."""

import io
import sys
from datetime import date, datetime, time, timedelta
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import wherefrom
from wherefrom.formats import files, read_batches, read_table, write_table
from wherefrom.items import ESTIMATE_COLUMNS, to_items


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, encoding="utf-8"):
    Path("in.csv").write_bytes(text.encode(encoding))
    return read_table("in.csv")


def item(headers, cells, **options):
    return to_items(read(f"tags;{headers}\nx;{cells}\n").frame, **options).frame.row(0, named=True)


@pytest.mark.parametrize(
    ("headers", "cells", "position"),
    [
        ("Breite (cm);Länge (cm)", "12,55;18,25", (None, None)),
        ("Breite [mm];Länge [mm]", "60;90", (None, None)),
        ("Breite (in cm);Laenge (in cm)", "10;15", (None, None)),
        ("Breite;Länge", "10,5;15", (None, None)),
        ("Latitude (m);Longitude (m)", "12;40", (None, None)),
        ("Breite (cm);Länge (cm);lat;lon", "10;15;50.9;6.9", (50.9, 6.9)),
        ("Breite;Länge", "50,94;6,96", (50.94, 6.96)),
        ("Breite (°N);Länge (°O)", "50;7", (50, 7)),
        ("Breite (Grad);Länge (Grad)", "50;7", (50, 7)),
        ("Latitude (°S);Longitude (°E)", "33.9;151.2", (-33.9, 151.2)),
        ("Latitude (°S);Longitude (°W)", "-33.4;-70.6", (-33.4, -70.6)),
        ("Latitude (°S);Longitude (°W)", "10 N;70.6", (10, -70.6)),
        ("Lat [deg N];Long [deg W]", "40.7;74", (40.7, -74)),
        ("lat_S;lon_W", "33.4;70.6", (-33.4, -70.6)),
        ("LatN;LongW", "40.7;74", (40.7, -74)),
        ("Latitude South;Longitude West", "33.4;70.6", (-33.4, -70.6)),
        ("Latitud (Sur);Longitud (O)", "33.4;70.6", (-33.4, -70.6)),
        ("Latitude (N/S);Longitude (E/W)", "33.4;70.6", (33.4, 70.6)),
        ("Latitude (south negative);Longitude (-W)", "33.4;70.6", (33.4, 70.6)),
        ("Latitude (WGS84);Longitude (WGS 84)", "33.4;70.6", (33.4, 70.6)),
        ("Latitude;N/S;Longitude;E/W", "40.7;N;74;W", (40.7, -74)),
        ("lat;lon;lat_dir;lon_dir", "33.4;70.6;s;w", (-33.4, -70.6)),
        ("lat;NS;lon;EW", "33.9;South;18.4;East", (-33.9, 18.4)),
        ("Latitude;Hemisphere;Longitude;Hemisphere", "33.4;S;70.6;W", (-33.4, -70.6)),
        ("Latitude;Longitude;Hemisphere", "33.4;70.6;SW", (-33.4, -70.6)),
        ("Breitengrad;N/S;Längengrad;O/W", "50.9;N;6.9;O", (50.9, 6.9)),
        ("Latitud;N/S;Longitud;E/O", "33.4;S;70.6;O", (-33.4, -70.6)),
        ("lat;lon;S/N", "33.4;70.6;S-1234", (33.4, 70.6)),
    ],
)
def test_positions_mean_what_their_headers_say(headers, cells, position):
    row = item(headers, cells)
    assert (row["latitude"], row["longitude"]) == position


def test_whole_degrees_can_be_named_as_a_position():
    assert item("Breite;Länge", "50;7", columns={"latitude": "Breite"})["latitude"] == 50


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        ("date;time", "2019-05-31;14:30"),
        ("Time;Date", "2:30 PM;5/31/2019"),
        ("Datum;Uhrzeit", "31.05.2019;14.30 Uhr"),
        ("Datum;time", "31.05.2019;14:30:00"),
        ("date;heure", "31/05/2019;14h30"),
        ("fecha;hora", "31/05/2019;2.30 p.m."),
        ("eventDate;eventTime", "2019-05-31;14:30:00+02:00"),
        ("DateCreated;TimeCreated", "2019:05:31;143000"),
        ("capture_date;capture_time", "20190531;1430"),
        ("date;time", "43616;0.6041666667"),
        ("date;time", "2019-05-31 14:30;09:00"),
        ("date;capture_time", "2020-01-01;2019-05-31 14:30"),
        ("date;time", "2019-05-31;2019-05-31 14:30"),
        ("time", "2019-05-31 14:30"),
    ],
)
def test_a_time_beside_the_date(headers, cells):
    row = item(headers, cells)
    assert row["taken"] == datetime(2019, 5, 31, 14, 30)
    assert row["utc_offset"] == (120 if "+" in cells else None)


@pytest.mark.parametrize("clock", [time(14, 30), timedelta(hours=14.5), datetime(1899, 12, 31, 14, 30), 1430])
def test_typed_times(clock):
    items = to_items(pl.DataFrame({"date": [date(2019, 5, 31)] * 2, "time": [clock, None]}))
    assert items.frame["taken"].to_list() == [datetime(2019, 5, 31, 14, 30), datetime(2019, 5, 31)]


def test_an_unreadable_time_is_named():
    items = to_items(pl.DataFrame({"date": ["2019-05-31"], "time": ["teatime"]}))
    assert items.frame["taken"].item() == datetime(2019, 5, 31)
    assert "'teatime' is not a time of day" in items.problems[0].message


@pytest.mark.parametrize(
    "text",
    [
        'id,tags\n1,"paris\n2,rome\n3,oslo\n4,nail 5"\n5,bern\n',
        'id,tags\r\n1,"paris\r\n2,rome"\r\n',
        'file;title;tags\na.jpg;"Big Ben;london\nb.jpg;12";vinyl\n',
        'title\ttags\n"Old town\tbern\nHarbour\toslo\nDisc 7"\trome\n',
        'id,title,tags\n1,",x\n2,b,y\n3,",z\n',
        "nr,tags\n1,paris\nPhotographer,Camera\n3,rome\n",
        "title,x\nPhotographer,Camera\nOslo,1\n",
        "nr,words\n1,paris\nCity,Country\n3,rome\n",
        "Nr;Titel\n1;Köln\nFotograf;Kamera\n",
        "nr,tags\n1,paris\n\nCity,Country\n",
        "id,tags\n1,city,date,time,camera\n2,rome\n",
    ],
)
def test_every_row_stays_a_row(text):
    assert read(text).frame.height == len([line for line in text.splitlines() if line]) - 1


@pytest.mark.parametrize("cell", ["Main Street\nParis, France\nPhoto, 1920", "a\nb,c", "1,2\n3,4,5"])
def test_cells_of_several_lines_stay_whole(cell):
    assert read(f'id,notes\n1,"{cell}"\n').frame.rows() == [("1", cell)]


@pytest.mark.parametrize("notes", ["Author,John\n", "Title,Prints\nDate,2024\n\n", "Date:,2024\nBy:,Ana\n"])
def test_notes_above_the_header(notes):
    assert read(f"{notes}id,tags\n1,oslo\n").frame.rows() == [("1", "oslo")]


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1250", "Łódź ulica Piotrkowska"),
        ("cp1250", "Český Krumlov zámek a řeka"),
        ("cp1250", "Győr Széchenyi tér"),
        ("cp1251", "Москва Красная площадь"),
        ("cp1251", "Львів площа Ринок"),
        ("cp932", "京都 金閣寺の紅葉"),
        ("cp932", "札幌 雪まつり"),
        ("cp1252", "Málaga niño España"),
        ("cp1252", "Tromsø Ålesund"),
        ("cp1252", "crème brûlée à Nîmes"),
    ],
)
def test_code_pages(encoding, title):
    text = "id,title\n" + "1,plain\n" * 30_000 + f"2,{title}\n"
    assert read(text, encoding).frame["title"][-1] == title


def test_a_code_page_holds_for_the_whole_file(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 200)
    read("id,title\n" + "1,Москва Красная площадь\n" * 8 + "2,plain\n" * 60 + "3,Yя\n", "cp1251")
    assert list(read_batches("in.csv"))[-1].frame["title"][-1] == "Yя"


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "jsonl"])
def test_text_does_not_become_a_formula(ending):
    cells = {
        "id": "-abc",
        "title": '=HYPERLINK("x")',
        "=B1": "@SUM(1)",
        "lat": "-3,5",
        "utc_offset": "+02:00",
    }
    write_table(pl.DataFrame([cells]), f"in.{ending}")
    table = read_table(f"in.{ending}")
    write_table(table.frame, "out.csv", template=table)
    written = read_table("out.csv").frame
    assert written.columns[2] == "'=B1"
    assert written.row(0) == ("'-abc", '\'=HYPERLINK("x")', "'@SUM(1)", "-3,5", "+02:00")
    assert to_items(written).frame["id"].item() == "-abc"


@pytest.mark.parametrize(("is_terminal", "shown"), [(True, " ]0;x  2J"), (False, "\x1b]0;x\x07\x9b2J")])
def test_a_terminal_gets_no_commands(monkeypatch, is_terminal, shown):
    class Output(io.BytesIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output := Output()))
    write_table(pl.DataFrame({"title": ["\x1b]0;x\x07\x9b2J"]}), "-")
    assert output.getvalue().decode() == f"title\n{shown}\n"


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame])
def test_only_our_own_columns_are_replaced(kind):
    theirs = {"tags": ["kyoto"], "evidence": ["a stamp"], "radius_km": [3], "place_country": ["Nippon"]}
    once = wherefrom.locate(kind(theirs))
    kept = ["tags", "evidence_original", "radius_km_original", "place_country"]
    assert list(once.columns) == [*kept, *ESTIMATE_COLUMNS]
    assert [once[name][0] for name in kept] == ["kyoto", "a stamp", 3, "Nippon"]
    assert list(wherefrom.locate(once).columns) == list(once.columns)
    assert wherefrom.locate(once, details=True)["place_country_original"][0] == "Nippon"
