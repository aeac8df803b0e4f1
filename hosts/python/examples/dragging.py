"""Drags the dog's fore foot up with the manipulator, as a viewport would."""

import flexor

rig = flexor.Document.open("demo:dog").rig
channels = flexor.Channels(rig)
camera = flexor.Camera.look_at(eye=(2, 0.6, 0.8), target=(0, 0.35, 0), size=(1280, 720))
controls = flexor.Controls(rig, orientation="world")
controls.selected = "fore.L.foot"

# A window gets these pixels from its pointer.
grip = controls.grip(channels.evaluate(), camera, "y")
assert grip is not None
print(controls.press(channels.evaluate(), camera, grip))

at_press = channels
for pixels in (20, 40, 60):
    edit = controls.drag((grip[0], grip[1] - pixels))
    if edit is not None:
        channels = at_press.copy()
        channels.apply(edit)
    posed = channels.evaluate()
    height = posed.handle("fore.L.foot").position[1]
    drawn = controls.draw(posed, camera, projected=True)
    print(f"{pixels} pixels up: the foot is at {height:.3f} m, with {len(drawn)} things to draw")
controls.release()
