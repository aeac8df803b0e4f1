//! What an [`Edit`](crate::Edit) means: from a rig, a base pose and the channels at one instant, to
//! new channels. Nothing here knows of a timeline.
//!
//! [`apply_edit`] checks an edit and breaks it into changes of single components. For each, it takes
//! a [`PoseSnapshot`], edits the component alone with a [`ComponentEditor`], and hands the new
//! channels to a [`PoseStore`]. The store keeps them, and repairs whatever depended on the old ones.
//! There are two stores: `channel_store` for plain [`Channels`](crate::Channels), and one in `keying`
//! that writes keys.

mod channel_store;
mod component;
mod followers;
mod handles;
mod head;
mod hinges;
mod layered;
mod limb;
mod mirror;
mod operations;
mod pairs;
mod pins;
mod placement;
mod proxy;
mod pull;
mod search;
mod spaces;
mod store;
mod synced;
mod validate;

pub(crate) use component::ComponentEditor;
pub(crate) use followers::{can_drift, followers_of};
pub(crate) use operations::apply_edit;
pub(crate) use pins::unplaced_hold;
pub(crate) use placement::ScenePlacement;
pub(crate) use spaces::{restate, switch_space};
pub(crate) use store::{
    ComponentChange, LimbLayers, PoseSnapshot, PoseStore, fk_layer_of, ik_layer_of, no_key_error,
    no_pin_error,
};
pub(crate) use validate::check_numbers;
