"""What a window would draw, as far as a Blender with no window can check it."""

from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scene import addon, edit, joint

ICONS = bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items


class Layout:
    """Notes what a panel asks for, and refuses what this Blender does not have."""

    def __init__(self):
        self.shown = []

    def row(self, align=False):
        return self

    column = box = row

    def label(self, text, icon="NONE"):
        assert icon in ICONS
        self.shown.append(text)

    def prop(self, owner, name, icon="NONE", **_looks):
        owner.path_resolve(name)
        self.label(name, icon)

    def operator(self, name, icon="NONE", **_looks):
        self.label(name, icon)
        return bpy.context.window_manager.operator_properties_last(name)


def sidebar():
    layout, context = Layout(), bpy.context
    names = ("object", "scene", "mode", "preferences")
    seen = SimpleNamespace(
        region=SimpleNamespace(width=300), **{n: getattr(context, n) for n in names}
    )
    for panel in addon("panels").CLASSES:
        if not hasattr(panel, "poll") or panel.poll(seen):
            methods = {
                k: v for kind in panel.__mro__[1::-1] for k, v in vars(kind).items() if "draw" in k
            }
            type("Panel", (), {"layout": layout, **methods})().draw(seen)
    return layout.shown


def test_the_sidebar_offers_the_next_step(armature):
    assert "flexor.rig" in sidebar()
    bpy.ops.flexor.rig()
    armature.flexor.handle = "leg.L.ankle"
    bpy.ops.flexor.pin(until=9, pivot="heel")
    shown = sidebar()
    assert {"roll", '["leg.L.goal"]', "flexor.space", "Heel pinned 0 to 9"} <= set(shown)
    assert "curl" not in shown
    bpy.ops.flexor.bake(start=0, end=0)
    assert "flexor.resume" in sidebar()
    armature.flexor.enabled = True
    assert "flexor.use_as_base" in sidebar()


def test_a_slider_keys_both_sides_when_mirroring(figure):
    edit(figure, 0, "hips", move_by=(0, 0, -0.1))
    tools, before = bpy.context.scene.flexor, joint(figure, "Foot.R")
    figure.flexor.handle, tools.mirror = "leg.L.knee", True
    tools.roll = 30
    assert tools.roll == figure["leg.R.roll"] == 30
    assert joint(figure, "Foot.R", 5).z > before.z + 0.03


def test_a_property_set_from_a_script_is_keyed(figure):
    before = joint(figure, "Foot.L")
    figure["leg.L.roll"] = 30.0
    bpy.ops.flexor.key(on="leg.L")
    assert joint(figure, "Foot.L", 5).z > before.z + 0.03


def test_a_draw_list_is_painted():
    import flexor
    import gpu

    red, green, blue, white = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1), (1, 1, 1, 1)
    primitives = [
        flexor.Fill(points=[(0, 0), (10, 0), (10, 10), (0, 10)], color=red),
        flexor.Line(points=[(20, 5), (30, 5), (30, 15)], width=3, color=green),
        flexor.Dot(center=(5, 25), radius=4, color=blue),
        flexor.Label(at=(25, 25), offset=(0, 5), text="45", color=white),
    ]
    pictures = []

    class Painter(bpy.types.RenderEngine):
        """A render engine is the one place where Blender with no window lends its GPU."""

        bl_idname = bl_label = "PAINTER"
        bl_use_gpu_context = True

        def render(self, _depsgraph):
            screen = gpu.types.GPUOffScreen(80, 80)
            with screen.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
                target = gpu.state.active_framebuffer_get()
                target.clear(color=(0, 0, 0, 1))
                gpu.matrix.load_identity()
                gpu.matrix.load_projection_matrix(
                    Matrix.Translation((-1, -1, 0)) @ Matrix.Scale(2 / 80, 4)
                )
                addon("painting").paint(primitives, (80, 80), 2)
                pictures.append(target.read_color(0, 0, 80, 80, 4, 0, "FLOAT").to_list())
            screen.free()

    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.render.resolution_percentage = 1
    bpy.utils.register_class(Painter)
    try:
        scene.render.engine = "PAINTER"
        bpy.ops.render.render()
    finally:
        bpy.utils.unregister_class(Painter)
    from_top = np.array(pictures[0])[::-1]
    for (x, y), color in {(10, 10): red, (50, 10): green, (60, 24): green, (10, 50): blue}.items():
        assert from_top[y, x] == pytest.approx(color, abs=0.01)
    assert from_top[50:70, 35:65, :3].min(axis=2).max() > 0.9
