use flexor::{ModelPose, Quat, Transform};
use flexor_view::{Error, Film, Look, Stage};

use crate::square;

/// The square turning in its own plane by `step` degrees a frame.
fn spin(stage: &Stage, frames: u16, step: f32, fps: f32, size: [usize; 2]) -> Film<'_> {
    let turn = |frame: u16| Quat::from_rotation_z((step * f32::from(frame)).to_radians());
    let pose = |frame| [Transform::IDENTITY.with_rotation(turn(frame))];
    let poses = (0..frames).map(|frame| ModelPose::new(stage.skeleton(), &pose(frame)[..]));
    Film::new(stage, poses.collect(), fps, Look { size, ..Look::default() })
}

/// Each frame's delay, and the whole canvas after it.
fn play(file: &[u8]) -> Vec<(u16, Vec<[u8; 4]>)> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut decoder = options.read_info(file).unwrap();
    let width = usize::from(decoder.width());
    let mut canvas = vec![[0; 4]; width * usize::from(decoder.height())];
    let mut frames = Vec::new();
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        let [left, top, across] = [frame.left, frame.top, frame.width].map(usize::from);
        for (index, pixel) in frame.buffer.as_chunks::<4>().0.iter().enumerate() {
            if pixel[3] != 0 {
                canvas[(top + index / across) * width + left + index % across] = *pixel;
            }
        }
        frames.push((frame.delay, canvas.clone()));
    }
    frames
}

#[test]
fn a_png_holds_the_picture_exactly() {
    let stage = Stage::new(&square());
    let picture = spin(&stage, 2, 10.0, 30.0, [37, 21]).still(1).unwrap();
    let read = image::load_from_memory(&picture.png().unwrap()).unwrap().into_rgba8();
    assert_eq!(read.dimensions(), (37, 21));
    assert_eq!(read.as_raw(), picture.pixels().as_flattened());
}

#[test]
fn a_gif_shows_each_frame_for_its_time() {
    let stage = Stage::new(&square());
    let film = spin(&stage, 6, 10.0, 30.0, [48, 36]);
    let frames = play(&film.gif().unwrap());
    assert_eq!((frames.len(), frames.iter().map(|frame| frame.0).sum::<u16>()), (6, 20));
    for (index, (_, canvas)) in frames.iter().enumerate() {
        let picture = film.still(index).unwrap();
        let levels = canvas.as_flattened().iter().zip(picture.pixels().as_flattened());
        assert!(levels.map(|(a, b)| a.abs_diff(*b)).max().unwrap() < 24, "frame {index}");
    }
}

#[test]
fn a_fast_loop_keeps_its_length_and_does_not_repeat_its_seam() {
    let stage = Stage::new(&square());
    let frames = play(&spin(&stage, 25, 15.0, 120.0, [16, 16]).gif().unwrap());
    assert_eq!((frames.len(), frames.iter().map(|frame| frame.0).sum::<u16>()), (8, 20));
    assert!(frames.iter().all(|frame| frame.0 >= 2));
}

#[test]
fn a_sheet_runs_from_the_first_frame_to_the_last() {
    let stage = Stage::new(&square());
    let film = spin(&stage, 15, 3.0, 30.0, [60, 50]);
    let sheet = film.sheet(8, |frame| frame).unwrap();
    assert_eq!((sheet.width(), sheet.height()), (4 * 60 + 3 * 2, 2 * 50 + 2));
    for (frame, left, top) in [(0, 0, 0), (2, 62, 0), (14, 186, 52)] {
        let (cell, row) = (film.still(frame).unwrap(), 40);
        assert_eq!(
            sheet.pixels()[(top + row) * 246 + left..][..60],
            cell.pixels()[row * 60..][..60]
        );
    }
}

#[test]
fn impossible_pictures_are_errors() {
    let stage = Stage::new(&square());
    let late = spin(&stage, 2, 1.0, 30.0, [8, 8]).still(2);
    assert!(matches!(late, Err(Error::Frame { frame: 2, count: 2 })));
    assert!(matches!(spin(&stage, 0, 1.0, 30.0, [8, 8]).gif(), Err(Error::Frame { .. })));
    for size in [[0, 8], [8, 100_000], [usize::MAX, 8]] {
        let film = spin(&stage, 2, 1.0, 30.0, size);
        assert!(matches!(film.still(0), Err(Error::Size { .. })));
        assert!(matches!(film.sheet(2, |frame| frame), Err(Error::Size { .. })));
    }
}
