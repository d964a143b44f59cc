"""An installation that cannot be written to, for an account with no home. Root may write anywhere, so
permissions are made up."""

import os

import numba
import platformdirs
import pytest

from wherefrom.core import kernels
from wherefrom.storage.locations import cache_root, data_root


def doubled(number):
    return 2 * number


@pytest.fixture
def only_writable(monkeypatch):
    def allow(folder):
        monkeypatch.setattr(os, "access", lambda path, mode: str(path).startswith(str(folder)))

    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(kernels, "_compiled_folder", kernels._compiled_folder.__wrapped__)
    return allow


@pytest.mark.parametrize(("writable", "kept"), [("cache", 1), ("other", 0)])
def test_kernels_are_kept_in_the_cache_or_not_at_all(only_writable, tmp_path, monkeypatch, writable, kept):
    monkeypatch.setenv("WHEREFROM_CACHE", str(tmp_path / "cache"))
    only_writable(tmp_path / writable)
    assert kernels.kernel(doubled)(2) == 4
    assert len(list(tmp_path.glob("cache/kernels/*/*doubled*.nbi"))) == kept
    assert numba.config.CACHE_DIR == ""


def test_with_no_home_there_is_nothing_to_read(monkeypatch):
    def homeless(*_, **__):
        raise RuntimeError("could not determine the home directory")

    monkeypatch.delenv("WHEREFROM_DATA")
    monkeypatch.setattr(platformdirs, "user_data_path", homeless)
    assert data_root().is_absolute() and not data_root().exists()


def test_another_accounts_home_is_not_looked_into(monkeypatch, tmp_path):
    monkeypatch.delenv("WHEREFROM_CACHE")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    assert cache_root() == tmp_path / "cache"
    monkeypatch.setattr(os, "access", lambda path, mode: mode == os.F_OK)
    assert not cache_root().is_relative_to(tmp_path)
