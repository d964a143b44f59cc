"""The real Transformers code on a tiny random SigLIP, and the searches built on its vectors."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

import wherefrom
from tests.picture_files import another_view, saved, scene
from wherefrom.vision import search
from wherefrom.vision.networks import network_files
from wherefrom.vision.sift import frame_keypoints, shared_squares
from wherefrom.vision.siglip import PhraseEncoder, PictureEncoder

SMALL = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("siglip")
    torch.manual_seed(0)
    words = {word: at for at, word in enumerate(["<pad>", "<unk>", "a", "photo", "of", "paris", "cat"])}
    config = transformers.SiglipConfig(
        text_config={**SMALL, "vocab_size": len(words), "max_position_embeddings": 8},
        vision_config={**SMALL, "image_size": 32, "patch_size": 8},
    )
    transformers.SiglipModel(config).save_pretrained(folder)
    transformers.SiglipImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel(words, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(
        folder
    )
    return folder


def test_the_encoders_agree_with_plain_transformers(folder):
    pictures, phrases = [scene(seed) for seed in range(11)], ["A photo of Paris", "a cat"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    with torch.inference_mode():
        plain = transformers.SiglipModel.from_pretrained(folder)(
            **transformers.SiglipImageProcessorPil.from_pretrained(folder)(pictures, return_tensors="pt"),
            input_ids=torch.tensor(
                tokenizer([*map(str.lower, phrases)], padding="max_length", max_length=8)["input_ids"]
            ),
        )
    files = network_files(str(folder))
    assert PictureEncoder(files).vectors(pictures) == pytest.approx(plain.image_embeds.numpy(), abs=0.02)
    assert PhraseEncoder(files).vectors(phrases) == pytest.approx(plain.text_embeds.numpy(), abs=0.02)


def test_a_named_folder_is_used_and_remembered(folder, tmp_path, command):
    for name, picture in {"a": scene(1, (400, 300)), "b": another_view(scene(1, (400, 300)))}.items():
        saved(picture, tmp_path / f"{name}.jpg")
    pl.DataFrame({"path": ["a.jpg"], "lat": [46.2], "lon": [14.1]}).write_csv(tmp_path / "known.csv")
    command(f"train {tmp_path}/known.csv -o {tmp_path}/model --network {folder}")
    printed = command(f"locate {tmp_path}/b.jpg -m {tmp_path}/model --pixels --always")
    assert "shows the same scene as" in printed.out


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, "has no config.json"),
        ("config.json", "{", "cannot be understood"),
        ("config.json", json.dumps({"model_type": "clip"}), "of type 'clip'"),
        ("model.safetensors", "cut short", "cannot be loaded"),
    ],
)
def test_a_bad_folder_is_explained(folder, tmp_path, file, content, message):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / file).unlink() if content is None else (copy / file).write_text(content)
    with pytest.raises(wherefrom.InputError, match=message):
        wherefrom.locate([saved(scene(1), tmp_path / "a.jpg")], network=copy)


@pytest.mark.parametrize("searched_whole", [100, 10_000])
def test_the_index_finds_what_a_full_scan_does(searched_whole, monkeypatch):
    monkeypatch.setattr(search, "_KEPT_WHOLE", searched_whole)
    vectors = np.random.default_rng(0).normal(size=(2000, 16))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)
    similarity, found = search.Neighbours(search.index_of(vectors)).nearest(vectors[:50], 5)
    exact = vectors[:50].astype(float) @ vectors.T.astype(float)
    assert found[:, 0].tolist() == list(range(50))
    assert similarity == pytest.approx(-np.sort(-exact)[:, :5], abs=0.02)


def test_only_another_view_shares_its_details():
    one, other = scene(1, (400, 300)), scene(2, (400, 300))
    known = frame_keypoints([one])
    assert shared_squares(frame_keypoints([another_view(one)]), known) >= 10
    assert shared_squares(frame_keypoints([other]), known) < 10
    assert shared_squares(frame_keypoints([one.point(lambda level: 0)]), known) == 0
