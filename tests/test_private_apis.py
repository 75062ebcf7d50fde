"""Each use of a library's private or undocumented API. If one fails, see the code that it names."""

import io

import numpy as np
from PIL import GifImagePlugin, Image, ImageDraw

from lander_cli.numerics import jit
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


def test_numba_takes_the_private_options_and_hints():
    import numba

    jit._teach_numba()

    @numba.njit("float64(float64[:, ::1])", **jit._OPTIONS)
    def first(table):
        jit.prefer_wide_vectors()
        jit.prefetch(table, 0)
        return table[0, 0]

    (compiled,), (code,) = first.overloads.values(), first.inspect_llvm().values()
    where = "changed: numerics/jit.py"
    assert compiled.entry_point(np.full((1, 1), 7.0)) == 7.0, f"entry_point {where}"
    assert "NRT_incref" not in code, f"_nrt {where}"
    assert '"prefer-vector-width"="512"' in code, f"llvmlite's attributes {where}"
    assert "llvm.prefetch" in code, f"declare_intrinsic {where}"
