//! Making an actor. These calls allocate, so make them before cloning it for each character.

use std::sync::Arc;

use glam::Vec3;

use super::layer::{BoundLayer, Layer};
use super::parts::{SharedParts, side_index};
use super::settings::ActorSettings;
use super::state::{Actor, ActorState, Phase, RagdollState};
use super::world::Placement;
use crate::anatomy::Side;
use crate::ik::{Grounding, LookAt};
use crate::pack::Pack;
use crate::player::Player;
use crate::ragdoll::BodyState;
use crate::{Error, ModelPose, Skeleton, Transform};

impl Actor {
    /// An actor at the world's origin, in the rest pose. It has feet, a look and hands if the pack's
    /// anatomy has legs, a head and arms.
    pub fn new(pack: &Pack) -> Self {
        let skeleton = pack.skeleton();
        let morph_weights: Vec<f32> = pack.morphs().iter().map(|morph| morph.weight).collect();
        let ragdoll = pack.ragdoll().map(|profile| RagdollState {
            bodies: vec![BodyState::default(); profile.bodies().len()],
            pose: skeleton.rest_pose(),
            excess: skeleton.rest_pose(),
        });
        let now = ActorState {
            placement: Placement::IDENTITY,
            shown_placement: Placement::IDENTITY,
            previous_placement: Placement::IDENTITY,
            frame_seconds: 0.0,
            has_history: false,
            speed: 0.0,
            wind: Vec3::ZERO,
            root_motion: Transform::IDENTITY,
            is_grounded: true,
            feet_fader: Default::default(),
            feet: Default::default(),
            gaze: Default::default(),
            look_outcome: None,
            hands: Default::default(),
            phase: Phase::Animated,
        };
        Self {
            parts: Arc::new(SharedParts::new(pack)),
            now,
            players: vec![Player::new(pack)],
            given_pose: skeleton.rest_pose(),
            pose: skeleton.rest_pose(),
            previous_pose: skeleton.rest_pose(),
            model: ModelPose::rest(skeleton),
            spare_weights: morph_weights.clone(),
            morph_weights,
            springs: pack.springs().map(|springs| springs.state()).unwrap_or_default(),
            ragdoll: ragdoll.unwrap_or_default(),
            spare_poses: Default::default(),
        }
    }

    /// Names a blend of clips by [speed](Self::set_speed), as [`Player::with_gaits`] does. The body
    /// and every layer can play it.
    ///
    /// # Errors
    /// As [`Player::with_gaits`].
    pub fn with_gaits(self, name: &str, clips: &[&str]) -> Result<Self, Error> {
        let model = self.players[0].clone().with_gaits(name, clips)?;
        Ok(self.with_gaits_of(&model))
    }

    /// Adds a layer over the body and any earlier layers. [`layer`](Self::layer) plays on it.
    ///
    /// # Errors
    /// The name is taken, or the layer is for a part, a clip or a skeleton that the pack lacks.
    pub fn with_layer(mut self, name: &str, layer: Layer) -> Result<Self, Error> {
        if self.parts.layers.iter().any(|added| added.name == name) {
            return Err(Error::invalid(format!("layer `{name}`"), "is declared twice"));
        }
        let layer = BoundLayer::new(self.pack(), name, layer)?;
        Arc::make_mut(&mut self.parts).layers.push(layer);
        let mut player = Player::new(self.pack());
        player.share_gaits(&self.players[0]);
        self.players.push(player);
        self.spare_poses = [self.pose.clone(), self.pose.clone()];
        Ok(self)
    }

    /// The same actor with other settings.
    ///
    /// # Errors
    /// A setting is out of its range.
    pub fn with_settings(mut self, settings: ActorSettings) -> Result<Self, Error> {
        settings.check()?;
        Arc::make_mut(&mut self.parts).settings = settings;
        let model = self.players[0].clone().with_speed_smoothing(settings.speed_smoothing)?;
        Ok(self.with_gaits_of(&model))
    }

    /// Grounds the feet with this solver, in place of the one from the anatomy.
    ///
    /// # Errors
    /// It was built for another skeleton.
    pub fn with_grounding(mut self, grounding: Grounding) -> Result<Self, Error> {
        self.check_skeleton("the grounding", grounding.skeleton())?;
        Arc::make_mut(&mut self.parts).feet = Some(grounding);
        self.now.feet.reset();
        Ok(self)
    }

    /// Looks with this solver, such as one of another range, in place of the one from the anatomy.
    ///
    /// # Errors
    /// It was built for another skeleton.
    pub fn with_look(mut self, look: LookAt) -> Result<Self, Error> {
        self.check_skeleton("the look", look.skeleton())?;
        Arc::make_mut(&mut self.parts).look = Some(look);
        Ok(self)
    }

    /// Puts a hand's [grip](Self::grip) at this frame, in place of the one that was measured. It is
    /// in model space, with the skeleton at rest.
    ///
    /// # Errors
    /// There is no arm on that side, or a number is not finite.
    pub fn with_grip(mut self, side: Side, grip: Transform) -> Result<Self, Error> {
        let arm = self.parts.arms[side_index(side)].clone().ok_or_else(|| {
            Error::invalid(format!("the {} grip", side.name()), "has no arm in the anatomy")
        })?;
        let arm = arm.with_grip(self.pack().skeleton(), grip)?;
        Arc::make_mut(&mut self.parts).arms[side_index(side)] = Some(arm);
        Ok(self)
    }

    /// The pack that it was made from.
    pub fn pack(&self) -> &Pack {
        &self.parts.pack
    }

    /// Its settings, from which to make others.
    pub fn settings(&self) -> ActorSettings {
        self.parts.settings
    }

    /// Why it does without a part that the anatomy has, such as an arm that cannot be solved.
    pub fn warnings(&self) -> &[Error] {
        &self.parts.warnings
    }

    fn with_gaits_of(mut self, model: &Player) -> Self {
        self.players.iter_mut().for_each(|player| player.share_gaits(model));
        self
    }

    fn check_skeleton(&self, what: &str, built_for: &Skeleton) -> Result<(), Error> {
        if built_for.has_bones_of(self.pack().skeleton()) {
            return Ok(());
        }
        Err(Error::invalid(what, "was built for another skeleton"))
    }
}
