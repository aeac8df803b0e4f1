//! The whole body following a dragged handle.

use flexor::glam::DVec3;

use crate::rig::Component;
use crate::{Ease, EditError, Shot};

impl Shot {
    pub(super) fn pull(
        &mut self,
        _frame: u32,
        _reaches: &[(&Component, DVec3)],
        _ease: Option<Ease>,
    ) -> Result<(), EditError> {
        Ok(())
    }
}
