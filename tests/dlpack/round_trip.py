"""Passes tensors between gpux and a real DLPack library: round_trip.py numpy|torch BRIDGE.so, in the source root."""

import ctypes
import gc
import importlib
import sys
import time
import unittest
import weakref
from typing import Any

SKIPPED = 77
CPU, CUDA = 1, 2
NAMES = {False: b"dltensor", True: b"dltensor_versioned"}
USED_NAMES = {False: b"used_dltensor", True: b"used_dltensor_versioned"}


def function(library: ctypes.CDLL, name: str, result: Any, *parameters: Any) -> Any:
    found = getattr(library, name)
    found.restype, found.argtypes = result, parameters
    return found


def summarise(total: int, failed: int, skipped: int) -> None:
    """In the form of the other tests, which is what gets counted."""
    print(f"[doctest] test cases: {total} | {total - failed} passed | {failed} failed | {skipped} skipped")


pointer, text, capsule = ctypes.c_void_p, ctypes.c_char_p, ctypes.py_object
new_capsule = function(ctypes.pythonapi, "PyCapsule_New", capsule, pointer, text, pointer)
open_capsule = function(ctypes.pythonapi, "PyCapsule_GetPointer", pointer, capsule, text)
rename_capsule = function(ctypes.pythonapi, "PyCapsule_SetName", ctypes.c_int, capsule, text)

ON_GPU = sys.argv[1] == "torch"
# ctypes lets go of the interpreter's lock during these calls, which a producer's deleter needs.
bridge = ctypes.CDLL(sys.argv[2])
make = function(bridge, "bridge_make", pointer, ctypes.c_bool, ctypes.c_int, ctypes.c_int)
change = function(bridge, "bridge_change", pointer, ctypes.c_bool, pointer)
settle = function(bridge, "bridge_settle", ctypes.c_size_t)
last_error = function(bridge, "bridge_error", text)
arrays: Any = None


class Offer:
    """A managed tensor from gpux, under the protocol that from_dlpack expects."""

    def __init__(self, address: int | None, versioned: bool) -> None:
        if not address:
            raise ValueError(last_error().decode())
        self.address, self.versioned = address, versioned

    def __dlpack__(self, **_: Any) -> Any:
        return new_capsule(self.address, NAMES[self.versioned], None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (CUDA if ON_GPU else CPU, 0)


def forms() -> list[bool]:
    """Whether a tensor is versioned, for each form that the library knows."""
    try:
        counting(1, 1).__dlpack__(max_version=(1, 0))
    except TypeError:
        return [False]
    return [False, True]


def counting(rows: int, columns: int, kind: str = "int32") -> Any:
    place = {"device": "cuda"} if ON_GPU else {}
    return arrays.arange(rows * columns, dtype=getattr(arrays, kind), **place).reshape(rows, columns)


def through_gpux(array: Any, versioned: bool) -> Any:
    if ON_GPU:
        arrays.cuda.synchronize()
    given = array.__dlpack__(max_version=(1, 0)) if versioned else array.__dlpack__()
    offer = Offer(change(versioned, open_capsule(given, NAMES[versioned])), versioned)
    rename_capsule(given, USED_NAMES[versioned])
    return arrays.from_dlpack(offer)


def eventually(condition: Any) -> bool:
    for _ in range(1000):
        gc.collect()
        settle()
        if condition():
            return True
        time.sleep(0.01)
    return False


class RoundTrip(unittest.TestCase):
    def test_a_pitched_tensor_lives_as_long_as_its_consumer(self) -> None:
        for versioned in forms():
            array = arrays.from_dlpack(Offer(make(versioned, 3, 5), versioned))
            self.assertGreater(settle(), 0)
            self.assertEqual(array.tolist(), counting(3, 5).tolist())
            self.assertEqual((array * 2).sum().item(), 210)
            del array
            self.assertTrue(eventually(lambda: settle() == 0))

    def test_gpux_changes_a_strided_view_in_place_and_lets_go_of_it(self) -> None:
        for versioned in forms():
            whole = counting(4, 6)
            part = whole[1:, 1::2]
            alive = weakref.ref(part)
            back = through_gpux(part, versioned)
            self.assertEqual(back.tolist(), [[7, 1013, 19], [-1, -1, -1], [11, 17, 23]])
            self.assertEqual(whole[2].tolist(), [12, 1013, 14, -1, 16, 17])
            del whole, part, back
            self.assertTrue(eventually(lambda alive=alive: alive() is None))

    def test_a_tensor_goes_out_and_back_and_out_again(self) -> None:
        # NumPy before 2.1 takes what it imports for read-only, and will not pass that on.
        for versioned in forms()[1:]:
            array = arrays.from_dlpack(Offer(make(versioned, 2, 3), versioned))
            array += 10
            self.assertEqual(through_gpux(array, versioned).tolist(), [[10, 1013], [-1, -1], [12, 15]])
            del array
        twice = counting(2, 3)
        held = [through_gpux(twice, False), through_gpux(twice[:, 1:], False)]
        self.assertEqual(held[0].tolist(), [[0, 1003], [-1, 999], [-1, -1]])
        del held
        self.assertTrue(eventually(lambda: settle() == 0))

    def test_a_refused_tensor_stays_its_producers(self) -> None:
        array = counting(2, 2, "float32")
        with self.assertRaisesRegex(ValueError, "holds float32, not int32"):
            through_gpux(array, False)
        with self.assertRaisesRegex(ValueError, "has rank 1, not 2"):
            through_gpux(counting(2, 2)[0], False)
        self.assertEqual(array.tolist(), [[0, 1], [2, 3]])


def main() -> int:
    global arrays
    suite = unittest.defaultTestLoader.loadTestsFromTestCase(RoundTrip)
    try:
        arrays = importlib.import_module(sys.argv[1])
    except ImportError as error:
        print(error)
    if arrays is None or (ON_GPU and not arrays.cuda.is_available()):
        summarise(0, 0, suite.countTestCases())
        return SKIPPED
    print(sys.argv[1], arrays.__version__, "with versioned tensors" if True in forms() else "")
    result = unittest.TextTestRunner().run(suite)
    summarise(result.testsRun, len(result.failures) + len(result.errors), 0)
    return 0 if result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
