"""Character rigs with no IK/FK switch, and run-time solvers.

>>> import flexor
>>> document = flexor.Document.open("demo:mannequin")
>>> document.apply(flexor.Edit("arm.L.wrist", frame=24, move_to=(0.35, 1.3, 0.3)))
[]
>>> document.bake().frames
25

Positions and axes are in the scene, which is right-handed. Angles are degrees, quaternions are
(x, y, z, w), and a matrix is four rows with its translation in the last column. `.L` and `.R` are
the character's own left and right.

Bad values and unknown names raise `ValueError`, wrong types `TypeError`, and files that cannot be
read or written `OSError`. What raised is then as it was.

The solvers are in `flexor.ik`. Only that module, and methods that return arrays, need NumPy.
"""

import typing as _typing

from ._channels import Channels, Hold
from ._clip_motion import ClipMotion, GroundContact
from ._component import Channel, Component, Handle
from ._controls import Camera, Controls, Pick
from ._document import Document, Fault, Key
from ._draw import Dot, Fill, Label, Line, Primitive
from ._edit import Edit, EditWarning
from ._limb import Limb
from ._motion import Baked, BakeSettings, Clip
from ._move_set import AddedClips, BakedSet
from ._native import __version__
from ._pack import Contact, Event, Pack, PackedClip, Skin
from ._posed import Posed, PosedHandle
from ._rig import Rig, Shape
from ._skeleton import Mesh, Pose, Skeleton
from ._types import Matrix, MatrixLike, Quaternion, Vector, VectorLike

__all__ = [
    "AddedClips",
    "BakeSettings",
    "Baked",
    "BakedSet",
    "Camera",
    "Channel",
    "Channels",
    "Clip",
    "ClipMotion",
    "Component",
    "Contact",
    "Controls",
    "Document",
    "Dot",
    "Edit",
    "EditWarning",
    "Event",
    "Fault",
    "Fill",
    "GroundContact",
    "Handle",
    "Hold",
    "Key",
    "Label",
    "Limb",
    "Line",
    "Matrix",
    "MatrixLike",
    "Mesh",
    "Pack",
    "PackedClip",
    "Pick",
    "Pose",
    "Posed",
    "PosedHandle",
    "Primitive",
    "Quaternion",
    "Rig",
    "Shape",
    "Skeleton",
    "Skin",
    "Vector",
    "VectorLike",
    "__version__",
]

if _typing.TYPE_CHECKING:
    from . import ik as ik
else:

    def __getattr__(name: str) -> object:
        """`flexor.ik` is imported when first used, since it needs NumPy."""
        if name != "ik":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        import importlib

        return importlib.import_module(".ik", __name__)
