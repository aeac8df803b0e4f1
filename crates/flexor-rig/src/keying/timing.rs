//! Deleting, moving and copying keys.

use super::keying::Sides;
use crate::rig::Component;
use crate::shot::track::{Approach, index_at};
use crate::{Ease, EditError, Shot};

impl Shot {
    /// A pin goes with either of its end keys.
    pub(super) fn delete_keys(
        &mut self,
        components: &[&Component],
        frame: u32,
    ) -> Result<(), EditError> {
        let keyed = self.keyed_at(components, frame, "delete_key")?;
        let mut reaches = Vec::new();
        for component in &keyed {
            let track = self.track_mut(component);
            let (mut first, mut last) = (frame, frame);
            for pin in track.pins.extract_if(.., |pin| pin.from == frame || pin.until == frame) {
                (first, last) = (first.min(pin.from), last.max(pin.until));
            }
            track.keys.retain(|key| key.frame != frame);
            track.fk_keys.retain(|key| key.frame != frame);
            reaches.push(*track.reach_of(first).start()..=*track.reach_of(last).end());
        }
        self.tracks.retain(|_, track| !track.is_empty());
        keyed
            .into_iter()
            .zip(reaches)
            .try_for_each(|(component, reach)| self.mend_frames(component, reach))
    }

    /// A pin's end goes with its key.
    pub(super) fn move_keys(
        &mut self,
        components: &[&Component],
        from: u32,
        to: u32,
    ) -> Result<(), EditError> {
        let keyed = self.keyed_at(components, from, "move_key")?;
        if from == to {
            return Ok(());
        }
        for component in &keyed {
            let refusal = |problem: &str| {
                EditError::invalid(
                    "move_key",
                    format!("to frame {to} {problem} of {:?}", component.name()),
                )
            };
            let track = self.track_mut(component);
            for keys in [&mut track.keys, &mut track.fk_keys] {
                if let Ok(index) = index_at(keys, from) {
                    let mut key = keys.remove(index);
                    key.frame = to;
                    let index = index_at(keys, to)
                        .err()
                        .ok_or_else(|| refusal("would replace another key"))?;
                    keys.insert(index, key);
                }
            }
            for end in track
                .pins
                .iter_mut()
                .flat_map(|pin| [&mut pin.from, &mut pin.until])
                .filter(|end| **end == from)
            {
                *end = to;
            }
            if !track.pins.iter().flat_map(|pin| [pin.from, pin.until]).is_sorted() {
                return Err(refusal("would cross the end of a pin"));
            }
        }
        self.refuse_cycles(0..=u32::MAX)?;
        keyed.iter().try_for_each(|component| self.mend_arrivals(component, 0..=u32::MAX))?;
        for component in keyed {
            self.settle_key(component, to)?;
            self.mend_across(component, from.min(to), from.max(to))?;
        }
        Ok(())
    }

    pub(super) fn copy_keys(
        &mut self,
        components: &[&Component],
        from: u32,
        to: u32,
        ease: Option<Ease>,
    ) -> Result<(), EditError> {
        let source = self.clone();
        let stages: Vec<_> = components
            .iter()
            .map(|component| self.stage(component, to, Approach::Leaving))
            .collect::<Result<_, _>>()?;
        // All are keyed before any is mended: half of a copied pose may be a cycle that the whole is not.
        for stage in &stages {
            let copied = source.stage(stage.component, from, Approach::Leaving)?;
            let values = copied.settled(&copied.values);
            self.release_if_moved(stage, to, &values)?;
            self.put_key(stage, to, &values, Sides::Both, ease);
        }
        self.refuse_cycles(0..=u32::MAX)?;
        components.iter().try_for_each(|component| self.mend_arrivals(component, 0..=u32::MAX))?;
        for component in components {
            self.settle_key(component, to)?;
            self.mend_after(component, to)?;
        }
        Ok(())
    }

    fn keyed_at<'a>(
        &self,
        components: &[&'a Component],
        frame: u32,
        operation: &str,
    ) -> Result<Vec<&'a Component>, EditError> {
        let has_key = |component: &&Component| {
            self.tracks.get(&component.id).is_some_and(|track| track.frames().contains(&frame))
        };
        let keyed: Vec<_> = components.iter().copied().filter(has_key).collect();
        if keyed.is_empty() {
            Err(EditError::invalid(operation, format!("finds no key at frame {frame}")))
        } else {
            Ok(keyed)
        }
    }
}
