"""Each use of a library's private or undocumented API. If one fails, see the code that it names."""

import io
import pickle

import numpy as np
from PIL import GifImagePlugin, Image, ImageDraw

from lander_cli.numerics import jit
from lander_cli.numerics.jit import compiler
from lander_cli.video.canvas import Canvas


def test_pillow_draws_on_the_canvas_own_memory():
    canvas = Canvas((2, 2))
    ImageDraw.Draw(canvas.image).point((0, 0), (1, 2, 3, 255))
    assert canvas.rgba[0, 0].tolist() == [1, 2, 3, 255], "Image.readonly changed: video/canvas.py"


def test_pillow_encodes_one_gif_frame():
    frame = b"".join(GifImagePlugin.getdata(Image.new("L", (1, 1), 1), (0, 0), duration=30))
    head = b"GIF89a\x01\x00\x01\x00\x80\x00\x00" + bytes([0, 0, 0, 9, 8, 7])
    with Image.open(io.BytesIO(head + frame + b";")) as gif:
        found = gif.convert("RGB").getpixel((0, 0)), gif.info["duration"]
    assert found == ((9, 8, 7), 30), "GifImagePlugin.getdata changed: video/gif.py"


def first_cell(table):
    jit.prefer_wide_vectors()
    jit.prefetch(table, 0)
    return table[0, 0]


def test_numba_takes_the_private_options_and_hints():
    from llvmlite import binding

    code = compiler.compile_entry(first_cell, (np.zeros((1, 1)),))
    (_, _, (_, bitcode)), _ = pickle.loads(code)
    text, where = str(binding.parse_bitcode(bitcode)), "changed: numerics/jit/compiler.py"
    assert compiler.load(code)(np.full((1, 1), 7.0)) == 7.0, f"get_executable {where}"
    assert "NRT_incref" not in text, f"_nrt {where}"
    assert "llvm.prefetch" in text, f"declare_intrinsic {where}"
    assert '"prefer-vector-width"="512"' in text, f"llvmlite's attributes {where}"
