"""Keys a wave on the mannequin, checks it, and writes a GLB and a shot to flexor-demo/."""

from pathlib import Path

from flexor import Document, Edit

document = Document.open("demo:mannequin")
warnings = document.apply(
    Edit("arm.R", frame=0, key=True),
    # The wrist is dragged and then the elbow is turned: one arm, with nothing to switch.
    Edit("arm.R.wrist", frame=15, move_to=(-0.4, 1.65, 0.15)),
    Edit("arm.R.elbow", frame=22, rotate_by=((0, 0, 1), 30)),
    Edit("arm.R", frame=29, copy_from=15),
    Edit("arm.R", frame=45, reset=True),
)
for remark in [*warnings, *document.check()]:
    print(remark)

folder = Path("flexor-demo")
folder.mkdir(exist_ok=True)
baked = document.bake()
baked.export(folder / "wave.glb")
document.save(folder / "wave.shot")
print(f"wrote {baked.frames} frames to {folder / 'wave.glb'}")
