import subprocess
import sys

DESCRIBE = """
import attrs
from lsprotocol import converters, types
converter = converters.get_converter()
for name, cls in sorted(types.ALL_TYPES_MAP.items()):
    if isinstance(cls, type) and attrs.has(cls):
        print(name, [(f.name, str(f.type), f.default) for f in attrs.fields(cls)])
span = types.Range(types.Position(0, 1), types.Position(2, 3))
print(span, span == converter.structure(converter.unstructure(span), types.Range))
"""
QUICKLY = "from bash2com.lsp.quick_import import import_lsprotocol; import_lsprotocol()\n"


def test_deferred_classes_equal_the_ordinary_ones():
    ordinary, deferred = (
        subprocess.check_output([sys.executable, "-c", opening + DESCRIBE], text=True)
        for opening in ("", QUICKLY)
    )
    assert ordinary.endswith("0:1-2:3 True\n")
    assert deferred == ordinary
