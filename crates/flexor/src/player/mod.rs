//! Playing a pack's clips by name. Actors and graphs both play through this.

mod fades;
mod gaits;
mod mix;
mod play;
mod span;

use std::sync::Arc;

pub(crate) use gaits::find_clip;
pub(crate) use mix::ClipSample;
pub use play::Play;
pub(crate) use span::TravelSum;

use self::fades::{CrossFade, MAX_PLAYING, Motion, Playing};
use self::gaits::{GaitClock, Gaits};
use self::mix::Mix;
use self::span::{ClipSpan, SpanShare};
use crate::easing::{Damped, usable_seconds};
use crate::pack::{Event, Pack};
use crate::{Error, PoseWrite, Refused, Transform};

/// The fastest speed that is taken, in model units a second.
const MAX_SPEED: f32 = 1e9;
/// Gaits take at least this share of the speed's smoothing to go from one clip to the next.
const SHORTEST_CROSSING: f32 = 0.6;

/// Plays the clips of a [`Pack`] by name, with cross-fades, one-shots and blends by speed.
///
/// An [`Actor`](crate::actor::Actor) has one for its body and one for each layer, and a graph can
/// have one as a node. Once it is built, only an error allocates. A clone goes on to give the same
/// bits.
#[derive(Clone, Debug)]
pub struct Player {
    pack: Pack,
    gaits: Arc<[Gaits]>,
    fades: CrossFade,
    /// The slot that [`play`](Self::play) last chose. A one-shot returns to it.
    lasting: Option<usize>,
    one_shot: Option<OneShot>,
    weight: f32,
    wanted_speed: f32,
    speed: Damped,
    speed_smoothing: f32,
    /// Until the first update there is no pose to fade from.
    has_advanced: bool,
    /// What the last update played.
    mix: Mix,
}

#[derive(Clone, Copy, Debug)]
struct OneShot {
    slot: usize,
    fade: f32,
    /// Whether it has begun to fade back to the lasting motion.
    is_leaving: bool,
}

impl Player {
    /// A player that plays nothing yet.
    pub fn new(pack: &Pack) -> Self {
        Self {
            pack: pack.clone(),
            gaits: Arc::new([]),
            fades: CrossFade::default(),
            lasting: None,
            one_shot: None,
            weight: 1.0,
            wanted_speed: 0.0,
            speed: Damped::default(),
            speed_smoothing: 0.4,
            has_advanced: false,
            mix: Mix::default(),
        }
    }

    /// Names a blend of clips by [speed](Self::set_speed), such as an idle, a walk and a run, which
    /// then plays as one clip does. Each clip's speed is that of its root motion, and their feet are
    /// kept in phase. Beyond the fastest, that one plays faster.
    ///
    /// # Errors
    /// The name is taken, a clip is not in the pack, none of them moves, or two have one speed.
    pub fn with_gaits(self, name: &str, clips: &[&str]) -> Result<Self, Error> {
        if self.pack.find(name).is_some() || self.gaits.iter().any(|gaits| gaits.name == name) {
            let problem = "have the name of a clip or of other gaits";
            return Err(Error::invalid(format!("the gaits `{name}`"), problem));
        }
        let added = Gaits::new(&self.pack, name, clips)?;
        Ok(Self { gaits: self.gaits.iter().cloned().chain([added]).collect(), ..self })
    }

    /// The seconds in which gaits make nine tenths of a sudden change of speed. The default is 0.4.
    /// A change that passes several clips takes longer. Give 0 if your own speed is smooth already.
    ///
    /// # Errors
    /// The time is negative or not finite.
    pub fn with_speed_smoothing(self, seconds: f32) -> Result<Self, Error> {
        if seconds.is_finite() && seconds >= 0.0 {
            return Ok(Self { speed_smoothing: seconds, ..self });
        }
        Err(Error::invalid("the speed's smoothing", "is negative or not finite"))
    }

    /// The pack that it plays from.
    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    /// Fades to a clip or to gaits, from whatever shows now. That cuts short any one-shot.
    ///
    /// Asking again for the same thing changes only its rate and looping, so it is safe on every
    /// frame, and a one-shot goes on. A loop that is still fading out comes back without starting again.
    ///
    /// # Errors
    /// There is nothing of that name, or a number is out of its range. Nothing changes.
    pub fn play<'a>(&mut self, play: impl Into<Play<'a>>) -> Result<(), Error> {
        let play = play.into();
        let wanted = self.start(play)?;
        let can_go_on = |&slot: &usize| {
            let may_resume = |playing: Playing| playing.is_looping || Some(slot) == self.lasting;
            let is_same = |playing: Playing| playing.motion == wanted.motion && may_resume(playing);
            play.start.is_none() && self.fades.slots[slot].is_some_and(is_same)
        };
        let going_on = self.lasting.into_iter().chain(0..MAX_PLAYING).find(can_go_on);
        let slot = going_on.unwrap_or_else(|| self.fades.add(wanted, None));
        if let Some(playing) = &mut self.fades.slots[slot] {
            playing.rate = wanted.rate;
            playing.is_looping = wanted.is_looping;
        }
        if going_on.is_none() || going_on != self.lasting {
            self.lasting = Some(slot);
            self.one_shot = None;
            self.fade_to(self.lasting, play.fade);
        }
        Ok(())
    }

    /// Plays a clip once from its start, and fades back as it ends. What [`play`](Self::play) chose
    /// keeps its time meanwhile.
    ///
    /// # Errors
    /// As [`play`](Self::play), or the name is that of gaits.
    pub fn play_once<'a>(&mut self, play: impl Into<Play<'a>>) -> Result<(), Error> {
        let play = play.into();
        let wanted = self.start(play.with_looping(false))?;
        if let Motion::Gaits(_) = wanted.motion {
            let what = format!("the gaits `{}`", play.name);
            return Err(Error::invalid(what, "have no end, so they cannot play once"));
        }
        let fade = play.fade.min(0.5 * self.seconds_left(&wanted));
        let slot = self.fades.add(wanted, self.lasting);
        self.one_shot = Some(OneShot { slot, fade, is_leaving: false });
        self.fade_to(Some(slot), fade);
        Ok(())
    }

    /// Fades back from a one-shot now. A time that is negative or not finite counts as 0.
    pub fn cancel_one_shot(&mut self, fade: f32) {
        if self.one_shot.take().is_some() {
            self.fade_to(self.lasting, usable_seconds(fade));
        }
    }

    /// Fades everything out, to show the pose beneath. A time that is negative or not finite counts
    /// as 0.
    pub fn stop(&mut self, fade: f32) {
        if self.lasting.is_some() || self.one_shot.is_some() {
            self.lasting = None;
            self.one_shot = None;
            self.fade_to(None, usable_seconds(fade));
        }
    }

    /// The speed that gaits are to have, in model units a second.
    ///
    /// # Errors
    /// It is negative or not finite. The last speed stays.
    pub fn set_speed(&mut self, speed: f32) -> Result<(), Refused> {
        Refused::BadNumber.unless((0.0..=MAX_SPEED).contains(&speed))?;
        self.wanted_speed = speed;
        Ok(())
    }

    /// How much of the player shows over the pose beneath, from 0 to 1 (the default). At 0 its
    /// clocks run, but it samples no clip and gives no events.
    ///
    /// # Errors
    /// It is not finite. The last weight stays.
    pub fn set_weight(&mut self, weight: f32) -> Result<(), Refused> {
        Refused::BadNumber.unless(weight.is_finite())?;
        self.weight = weight.clamp(0.0, 1.0);
        Ok(())
    }

    /// The name of the one-shot that is playing, or else of what [`play`](Self::play) chose.
    pub fn playing(&self) -> Option<&str> {
        Some(match self.foremost()?.motion {
            Motion::Clip(index) => self.pack.animations()[index].name(),
            Motion::Gaits(index) => &self.gaits[index].name,
        })
    }

    /// How many seconds into that clip it is. Gaits have no one time.
    pub fn time(&self) -> Option<f32> {
        let playing = self.foremost().filter(|playing| matches!(playing.motion, Motion::Clip(_)));
        playing.map(|playing| playing.seconds as f32)
    }

    /// Whether a one-shot has yet to end.
    pub fn has_one_shot(&self) -> bool {
        self.one_shot.is_some()
    }

    /// Moves the clocks and fades on. An actor or a graph does this for its own players. A time that
    /// is negative or not finite counts as 0.
    pub fn advance(&mut self, seconds: f32) {
        let seconds = usable_seconds(seconds);
        let smoothing = if self.has_advanced { self.speed_smoothing } else { 0.0 };
        let tolerance = 1e-3 * self.wanted_speed.max(self.speed.value).max(0.1);
        self.speed.follow(self.wanted_speed, seconds, smoothing, tolerance);
        self.has_advanced = true;
        self.advance_fade(seconds);

        let one_shot = self.one_shot.map(|one_shot| one_shot.slot);
        let is_covered = self.one_shot.is_some_and(|one_shot| !one_shot.is_leaving);
        self.fades.drop_faded([self.lasting, one_shot]);
        self.mix.begin((1.0 - self.weight) + self.weight * self.fades.weight(None));
        for slot in 0..MAX_PLAYING {
            let Some(spans) = self.advance_clock(slot, seconds) else { continue };
            let weight = self.weight * self.fades.weight(Some(slot));
            for share in spans {
                self.mix.add(&self.pack, share.span, weight * share.weight, weight * share.footing);
            }
            let is_heard = Some(slot) == one_shot || (Some(slot) == self.lasting && !is_covered);
            if is_heard && self.weight > 0.0 {
                let [first, second] = spans;
                let leading = if first.footing >= second.footing { first } else { second };
                self.mix.add_events(leading.span);
            }
        }

        let playing_once = one_shot.and_then(|slot| self.fades.slots[slot]);
        if playing_once.is_some_and(|playing| self.seconds_left(&playing) <= 0.0) {
            self.one_shot = None;
        }
    }

    /// Blends what the last [`advance`](Self::advance) played over `pose`.
    pub fn sample(&self, pose: &mut (impl PoseWrite + ?Sized)) {
        for sample in self.blends_over_pose() {
            sample.animation.clip().blend_into(sample.time, sample.weight, pose);
        }
    }

    /// How far the clips took the character in the last update, in its model space before that.
    pub fn root_motion(&self) -> Transform {
        self.mix.travel.total()
    }

    /// The events that the last update passed. A clip gives none once it has been interrupted, or
    /// while a one-shot hides it. Gaits give those of the moving clip that shows most, or of the
    /// standing one below a tenth of the slowest's speed.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.mix.events(&self.pack)
    }

    /// Takes the gaits of `other`, which must begin with its own.
    pub(crate) fn share_gaits(&mut self, other: &Self) {
        self.gaits = other.gaits.clone();
        self.speed_smoothing = other.speed_smoothing;
    }

    /// Shows nothing until the next update, and leaves the clocks as they are.
    pub(crate) fn pause(&mut self) {
        self.mix.begin(1.0);
    }

    /// Ends the fade that is under way, and has gaits start again from a standstill.
    pub(crate) fn cut(&mut self) {
        self.fades.advance(f32::MAX);
        self.speed = Damped::default();
    }

    /// The real time that the one-shot has left.
    pub(crate) fn one_shot_seconds(&self) -> f32 {
        self.foremost().map_or(0.0, |playing| self.seconds_left(&playing).min(f32::MAX))
    }

    pub(crate) fn plays_backward(&self) -> bool {
        self.foremost().is_some_and(|playing| playing.rate < 0.0)
    }

    fn foremost(&self) -> Option<Playing> {
        self.fades.slots[self.one_shot.map(|one_shot| one_shot.slot).or(self.lasting)?]
    }

    /// The motion that is asked for, at its start.
    fn start(&self, play: Play<'_>) -> Result<Playing, Error> {
        play.check()?;
        let rate = play.rate;
        if let Some(index) = self.gaits.iter().position(|gaits| gaits.name == play.name) {
            let gait_clock = self.gaits[index].clock_at(play.start.unwrap_or(0.0).into());
            let motion = Motion::Gaits(index);
            return Ok(Playing { motion, rate, is_looping: true, seconds: 0.0, gait_clock });
        }
        let index = find_clip(&self.pack, play.name)?;
        let animation = &self.pack.animations()[index];
        let is_looping = play.looping.unwrap_or(animation.is_looping());
        let start = play.start.unwrap_or(if rate < 0.0 { animation.seconds() } else { 0.0 });
        let start = if is_looping { start } else { start.clamp(0.0, animation.seconds()) };
        let motion = Motion::Clip(index);
        let gait_clock = GaitClock::default();
        Ok(Playing { motion, rate, is_looping, seconds: start.into(), gait_clock })
    }

    fn fade_to(&mut self, target: Option<usize>, seconds: f32) {
        self.fades.begin(target, if self.has_advanced { seconds } else { 0.0 });
    }

    /// The real time until a clip reaches the end that it is heading for.
    fn seconds_left(&self, playing: &Playing) -> f32 {
        let Motion::Clip(index) = playing.motion else { return f32::INFINITY };
        let length = f64::from(self.pack.animations()[index].seconds());
        let left = if playing.rate < 0.0 { playing.seconds } else { length - playing.seconds };
        if left > 0.0 { (left / f64::from(playing.rate.abs())) as f32 } else { 0.0 }
    }

    /// A one-shot begins to fade back at the instant that leaves it just long enough, which may be
    /// within the step.
    fn advance_fade(&mut self, seconds: f32) {
        let mut seconds_to_go = seconds;
        if let Some(one_shot) = self.one_shot.filter(|one_shot| !one_shot.is_leaving) {
            let playing = self.fades.slots[one_shot.slot];
            let left = playing.map_or(0.0, |playing| self.seconds_left(&playing));
            let until_leaving = (left - one_shot.fade).max(0.0);
            if until_leaving <= seconds {
                self.fades.advance(until_leaving);
                self.fades.begin(self.lasting, one_shot.fade);
                self.one_shot = Some(OneShot { is_leaving: true, ..one_shot });
                seconds_to_go -= until_leaving;
            }
        }
        self.fades.advance(seconds_to_go);
    }

    /// What a slot played in this step: two spans, with their shares of it.
    fn advance_clock(&mut self, slot: usize, seconds: f32) -> Option<[SpanShare; 2]> {
        let playing = self.fades.slots[slot].as_mut()?;
        let step = f64::from(seconds) * f64::from(playing.rate);
        Some(match playing.motion {
            Motion::Gaits(index) => {
                let gaits = &self.gaits[index];
                let crossing = SHORTEST_CROSSING * self.speed_smoothing;
                let most = if crossing > 0.0 { seconds / crossing } else { f32::INFINITY };
                let speed =
                    gaits.limit_speed(&mut playing.gait_clock, self.speed.value.max(0.0), most);
                gaits.advance(&self.pack, &mut playing.gait_clock, speed, step)
            }
            Motion::Clip(index) => {
                let length = self.pack.animations()[index].seconds().into();
                let span_of = if playing.is_looping { ClipSpan::looping } else { ClipSpan::once };
                let span = span_of(index, length, playing.seconds, step);
                playing.seconds = span.end();
                [span.with_share(1.0), span.with_share(0.0)]
            }
        })
    }

    /// The clips that show, each with its share of the final pose.
    pub(crate) fn samples(&self) -> impl Iterator<Item = ClipSample<'_>> {
        self.mix.samples(&self.pack)
    }

    /// The same clips, each weighted by its say in which feet are on the ground.
    pub(crate) fn footings(&self) -> impl Iterator<Item = ClipSample<'_>> {
        self.mix.footings(&self.pack)
    }

    /// The share of the pose beneath in the final pose. It is exactly 0 where that is hidden.
    pub(crate) fn weight_beneath(&self) -> f32 {
        self.mix.weight_beneath
    }

    /// The clips to blend in turn over the pose beneath, each with the weight to blend it by.
    pub(crate) fn blends_over_pose(&self) -> impl Iterator<Item = ClipSample<'_>> {
        mix::in_turn(self.samples(), self.weight_beneath())
    }

    /// The same, with nothing beneath: the first has a weight of 1.
    pub(crate) fn blends_alone(&self) -> impl Iterator<Item = ClipSample<'_>> {
        mix::in_turn(self.samples(), 0.0)
    }
}
