//! All that the game says to its actor.

use flexor::actor::{Actor, Layer, Reach};
use flexor::anatomy::Side;
use flexor::pack::Pack;

use super::cast::Cast;
use super::level::{FRAME, Level, Result};

pub(crate) fn play(pack: &Pack, cast: &Cast, level: &mut Level) -> Result<()> {
    let hero = Actor::new(pack).with_gaits("move", cast.gaits)?;
    let mut hero = hero.with_layer("arms", Layer::upper_body())?;
    hero.play("move")?;
    for frame in 0..1020 {
        match (frame, cast.guard) {
            (30, _) => hero.set_speed(cast.walk_speed)?,
            (60 | 880, Some(guard)) => hero.layer("arms")?.play(guard)?,
            // The knight's arms are too short to meet before his chest, so one hand goes up the sword.
            (80 | 900, Some(_)) => hero.reach(Side::Left, Reach::on_handle(0.3))?,
            (420, _) => hero.set_speed(cast.run_speed)?,
            // A ragdoll's arm passes through a chest that it starts against, so he lowers the sword first.
            (540, _) => hero.let_go(Side::Left),
            (545, _) => hero.layer("arms")?.stop(0.2),
            (580, _) => level.knock_down(&mut hero, cast.blow)?,
            (760, _) => _ = hero.get_up(cast.get_up, |ray| level.cast_ray(ray))?,
            _ => level.step_physics(&mut hero)?,
        }
        hero.look_at(level.ball_near(&hero))?;
        hero.update(FRAME, |ray| level.cast_ray(ray));
        level.record(&hero);
    }
    Ok(())
}
