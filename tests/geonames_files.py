"""Made-up files in GeoNames' layouts."""

import io
import zipfile


def dump_line(number, name, latitude, longitude, feature="S.HTL", country="PT", alternates="", population=0):
    cells = [number, name, name, alternates, latitude, longitude, *feature.split("."), country]
    cells += ["", "01", "", "", "", population, "", 100, "Europe/Lisbon", "2024-01-01"]
    return "\t".join(map(str, cells)) + "\n"


def alternate_line(number, name, language="", *, columns=10):
    return "\t".join(["77", str(number), language, name, *[""] * (columns - 4)]) + "\n"


def zipped(members):
    """With the readme that GeoNames packs beside a country."""
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in {"readme.txt": "Readme for GeoNames Gazetteer extract files\n", **members}.items():
            archive.writestr(name, text)
    return content.getvalue()
