//! Nodes that play a pack's clips by name, as an actor does.

use super::node::{NodeOperation, UpdateContext};
use super::parameter::ParameterValues;
use super::{GraphBuilder, Input, Node};
use crate::Pose;
use crate::ik::Outcome;
use crate::pack::Pack;
use crate::player::Player;

impl GraphBuilder {
    /// A [`Player`] over the input's pose, for cross-fades and one-shots.
    /// [`Instance::player_mut`](super::Instance::player_mut) tells it what to play. While its clips
    /// hide the input, that does not run.
    pub fn player(&mut self, name: &str, input: Node, player: Player) -> Node {
        self.check_pack(name, player.pack());
        self.add(name, &[input], PlayerNode { player, speed: None })
    }

    /// Clips blended by a speed in model units a second, as [`Player::with_gaits`] blends them. A
    /// negative speed counts as 0. The speed is not smoothed.
    pub fn gaits(
        &mut self,
        name: &str,
        pack: &Pack,
        clips: &[&str],
        speed: impl Into<Input<f32>>,
    ) -> Node {
        self.check_pack(name, pack);
        let speed = Some(self.checked(name, "the speed", speed));
        // The gaits need a name that no clip has.
        let mut gaits_name = name.to_owned();
        while pack.find(&gaits_name).is_some() {
            gaits_name.push('\'');
        }
        let player = Player::new(pack).with_speed_smoothing(0.0).and_then(|player| {
            let mut player = player.with_gaits(&gaits_name, clips)?;
            player.play(&gaits_name)?;
            Ok(player)
        });
        let player = self.check_result(name, player).unwrap_or_else(|| Player::new(pack));
        self.add(name, &[], PlayerNode { player, speed })
    }

    fn check_pack(&mut self, node: &str, pack: &Pack) {
        for animation in pack.animations() {
            self.check_result(node, animation.clip().check_skeleton(&self.definition.skeleton));
        }
    }
}

#[derive(Clone, Debug)]
struct PlayerNode {
    player: Player,
    /// Only a node for gaits has this, and it has no input.
    speed: Option<Input<f32>>,
}

impl NodeOperation for PlayerNode {
    fn advance(&mut self, seconds: f32, values: &ParameterValues) {
        if let Some(speed) = self.speed {
            // A speed beyond all reason leaves the last one.
            _ = self.player.set_speed(values.get(speed).max(0.0));
        }
        self.player.advance(seconds);
    }

    fn input_shares(&self, _: &ParameterValues) -> [Option<f32>; 2] {
        [Some(self.player.weight_beneath()).filter(|&share| share > 0.0), None]
    }

    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        if self.speed.is_some() && self.player.weight_beneath() > 0.0 {
            pose.copy_from_slice(context.skeleton.rest());
        }
        self.player.sample(pose);
        None
    }

    fn player(&self) -> Option<&Player> {
        Some(&self.player)
    }

    fn player_mut(&mut self) -> Option<&mut Player> {
        Some(&mut self.player)
    }
}
