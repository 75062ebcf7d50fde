"""Turns an entry point into machine code, and loads that. It alone uses numba.

`numba.njit` optimises every function and makes machine code of it, and does so again inside each
caller. Here all the kernels of an entry point go into one module, which is optimised once. That
takes under half of the time.
"""

import gc
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from lander_cli.numerics.jit.kernels import KERNELS, floor, prefer_wide_vectors, prefetch

# No fused or reordered arithmetic. Kernels never allocate, so numba's private `_nrt` option can
# turn reference counts off. With them the loop makes 3.4 M steps a second instead of 16.
_OPTIONS = {"fastmath": False, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_taught: set[Callable[..., Any]] = set()
_module: "_Module"  # the one that is being compiled, under numba's own lock


def compile_entry(function: Callable[..., Any], args: tuple[Any, ...]) -> bytes:
    """Return the code of a function, for arguments of the same types as these."""
    global _module
    numba = _import_numba()
    from numba.core.compiler_lock import global_compiler_lock

    with _keeping_signals(), global_compiler_lock, _without_collecting():
        _teach_hints()
        for each in KERNELS.keys() - _taught:
            _teach(each)
        _module = _Module(function.__name__)
        try:
            return _module.finish(function, tuple(map(numba.typeof, args)))
        finally:
            del _module


def load(code: bytes) -> Callable[..., Any]:
    """Return a function that takes its arguments' types on trust, and runs without the GIL.

    The loop makes 16 M steps a second this way, and 10 M through numba's dispatcher.
    """
    _import_numba()
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.environment import Environment
    from numba.core.registry import cpu_target

    library, description = pickle.loads(code)
    with _keeping_signals(), global_compiler_lock:
        context = cpu_target.target_context
        library = context.codegen().unserialize_library(library)
        environment = Environment.from_fndesc(description)
        return context.get_executable(library, description, environment)  # type: ignore[no-any-return]


class _Module:
    def __init__(self, name: str) -> None:
        from numba.core.registry import cpu_target

        self._target, self._lowered = cpu_target, dict[Any, Any]()
        self._library = cpu_target.target_context.codegen().create_library(name)
        self._library.enable_object_caching()

    def kernel(self, function: Callable[..., Any], given: tuple[Any, ...]) -> Any:
        """Add a kernel for these types of arguments, unless it is there. Return numba's account."""
        from numba.types import Omitted

        if (function, given) not in self._lowered:
            source, inlined = KERNELS[function]
            defaults, left_out = source.__defaults__ or (), source.__code__.co_argcount - len(given)
            types = *given, *map(Omitted, defaults[len(defaults) - left_out :])
            lowered = self._lower(source, types, forceinline=inlined, no_cpython_wrapper=True)
            self._lowered[function, given] = lowered
        return self._lowered[function, given]

    def finish(self, function: Callable[..., Any], types: tuple[Any, ...]) -> bytes:
        description = self._lower(function, types, nogil=True, no_cpython_wrapper=False).fndesc
        # What nothing outside can call is dropped once it has been inlined.
        for each in self._library.get_defined_functions():
            if each.name != description.llvm_cpython_wrapper_name:
                each.linkage = "internal"
        library = self._library.serialize_using_object_code()
        description.typemap = description.calltypes = None
        return pickle.dumps((library, description))

    def _lower(self, function: Callable[..., Any], types: tuple[Any, ...], **options: bool) -> Any:
        from numba.core.compiler import Flags, compile_extra

        flags, target = Flags(), self._target
        target.options.parse_as_flags(flags, _OPTIONS | options | {"nopython": True})
        flags.no_compile = True
        contexts = target.typing_context, target.target_context
        return compile_extra(*contexts, function, types, None, flags, {}, library=self._library)


def _teach(function: Callable[..., Any]) -> None:
    """Tell numba that a call to this kernel is a call into the present module."""
    from numba import types
    from numba.core.typing.templates import AbstractTemplate, infer_global
    from numba.extending import lower_builtin

    def signature_for(self: Any, given: tuple[Any, ...], keywords: Any) -> Any:
        assert not keywords, "kernels take their arguments by position"
        given = tuple(map(types.unliteral, given))
        return _module.kernel(function, given).signature.return_type(*given)

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = _module.kernel(function, signature.args)
        omitted = [context.get_dummy_value()] * (len(callee.signature.args) - len(values))
        return context.call_internal(builder, callee.fndesc, callee.signature, [*values, *omitted])

    template = type("Kernel", (AbstractTemplate,), {"key": function, "generic": signature_for})
    infer_global(function, types.Function(template))
    lower_builtin(function, types.VarArg(types.Any))(call)
    _taught.add(function)


@contextmanager
def _keeping_signals() -> Iterator[None]:
    """LLVM calls back into Python, and drops what is raised there, such as KeyboardInterrupt."""
    hook, dropped = sys.unraisablehook, list[BaseException]()

    def keep(event: Any) -> None:
        if isinstance(event.exc_value, Exception):
            hook(event)
        else:
            dropped.append(event.exc_value)

    sys.unraisablehook = keep
    try:
        yield
    finally:
        sys.unraisablehook = hook
        if dropped:
            raise dropped[0] from None


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Looking for garbage among the compiler's many objects would add a fifth to its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _import_numba() -> Any:
    """Import numba, which takes anything named `coverage` on the path for coverage.py.

    A folder of that name often lies beside a user's pilot or script, and the import then fails.
    """
    hidden = sys.modules.setdefault("coverage", None) is None  # type: ignore[arg-type]
    try:
        return import_module("numba")
    finally:
        if hidden:
            del sys.modules["coverage"]


@cache
def _teach_hints() -> None:
    from llvmlite import ir
    from numba import types as numba_types
    from numba.extending import intrinsic, overload

    def mark(context: Any, builder: Any, *_: Any) -> Any:
        # llvmlite's own `add` takes only the attributes that it lists, so this bypasses it.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')
        return context.get_dummy_value()

    def fetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = context.make_array(signature.args[0])(context, builder, arguments[0])
        row = context.cast(builder, arguments[1], signature.args[1], numba_types.intp)
        start = builder.bitcast(table.data, ir.IntType(8).as_pointer())
        place = builder.gep(start, [builder.mul(row, builder.extract_value(table.strides, 0))])
        word = ir.IntType(32)
        form = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=form)
        builder.call(hint, [place, word(0), word(3), word(1)])  # to read, in every cache, as data
        return context.get_dummy_value()

    fetcher = intrinsic(lambda context, table, row: (numba_types.none(table, row), fetch))
    overload(prefetch, inline="always", strict=False)(
        lambda table, row: lambda table, row: fetcher(table, row)
    )
    marker = intrinsic(lambda context: (numba_types.none(), mark))
    overload(prefer_wide_vectors, inline="always")(lambda: lambda: marker())
    overload(floor, jit_options=_OPTIONS, strict=False)(lambda x: lambda x: np.floor(x))
