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
    for frame in 0..cast.frames {
        match (frame, cast.guard) {
            (15, _) => hero.set_speed(cast.walk_speed)?,
            (30, Some(guard)) => hero.layer("arms")?.play(guard)?,
            (40, Some(_)) => hero.reach(Side::Left, Reach::on_handle(-0.16))?,
            (210, _) => hero.set_speed(cast.run_speed)?,
            (290, _) => level.knock_down(&mut hero)?,
            (380, _) => _ = hero.get_up(cast.get_up, |ray| level.cast_ray(ray))?,
            _ => level.step_physics(&mut hero)?,
        }
        hero.look_at(level.ball_near(&hero))?;
        hero.update(FRAME, |ray| level.cast_ray(ray));
        level.record(&hero);
    }
    Ok(())
}
