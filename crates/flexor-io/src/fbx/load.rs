//! Having ufbx parse a file and bring it to metres, Y up and plain parent-times-child transforms.

use std::borrow::Cow;
use std::collections::BTreeSet;

use flexor::Quat;
use flexor::sort::CompactSort;
use ufbx::{CoordinateAxes, CoordinateAxis, ErrorType, Exporter, LoadOpts, SpaceConversion};

use super::blend_shapes::uneven_shape;
use crate::error::{Error, ErrorKind, Result};
use crate::text::decode_text;
use crate::{ImportSettings, ReadOptions, UpAxis, limits};

/// The share of a file's reading that parsing takes.
pub(super) const PARSED: f32 = 0.4;

pub(super) struct Loaded {
    pub(super) scene: ufbx::SceneRoot,
    pub(super) import: ImportSettings,
    /// What is still to be applied to the root, where the file's up axis was overridden.
    pub(super) root_turn: Quat,
}

pub(super) fn load(bytes: &[u8], options: &ReadOptions) -> Result<Loaded> {
    let bytes = &*plain_bytes(bytes)?;
    let outline = LoadOpts { ignore_all_content: true, ..guarded(bytes) };
    let outline = ufbx::load_memory(bytes, outline).map_err(|error| refusal(&error, bytes))?;
    let declared_unit =
        Some(outline.settings.unit_meters).filter(|unit| (1e-9..=1e9).contains(unit));
    let declared_unit =
        declared_unit.ok_or_else(|| Error::invalid("its UnitScaleFactor is no usable length"))?;
    let declared_up = up_axis(outline.settings.axes.up);
    let unit = options.import.unit.unwrap_or(declared_unit);
    let up = options.import.up.unwrap_or(declared_up);
    let from_blender =
        matches!(outline.metadata.exporter, Exporter::BlenderBinary | Exporter::BlenderAscii);
    let declared_axes = outline.settings.axes;
    drop(outline);
    let progress = |progress: &ufbx::Progress| {
        options.report(PARSED * progress.bytes_read as f32 / bytes.len() as f32);
        ufbx::ProgressResult::Continue
    };
    let conversion = LoadOpts {
        target_axes: if up == declared_up {
            CoordinateAxes::right_handed_y_up()
        } else {
            declared_axes
        },
        target_unit_meters: declared_unit / unit,
        // Blender writes metres as centimetres under a scale of 100, which this cancels.
        space_conversion: match from_blender {
            true => SpaceConversion::AdjustTransforms,
            false => SpaceConversion::ModifyGeometry,
        },
        handedness_conversion_axis: ufbx::MirrorAxis::X,
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        generate_missing_normals: true,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        progress_cb: ufbx::ProgressCb::Ref(&progress),
        progress_interval_hint: 1 << 20,
        ..guarded(bytes)
    };
    let scene = ufbx::load_memory(bytes, conversion).map_err(|error| refusal(&error, bytes))?;
    let root_turn = if up == declared_up { Quat::IDENTITY } else { up.to_y_up() };
    let import = ImportSettings { unit: Some(unit), up: Some(up), root_positions: None };
    Ok(Loaded { scene, import, root_turn })
}

/// Options under which ufbx opens no file, and uses memory in proportion to this one.
fn guarded<'a>(bytes: &[u8]) -> LoadOpts<'a> {
    let memory_limit = bytes.len().saturating_mul(200).saturating_add(1 << 28);
    let allocator = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        load_external_files: false,
        node_depth_limit: limits::DEPTH as u32,
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        ..Default::default()
    }
}

/// A binary file as it is, and a text file as whole, clean UTF-8.
fn plain_bytes(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    if bytes.starts_with(b"Kaydara") {
        return Ok(bytes.into());
    }
    // Exporters write their own paths and labels in the system's encoding. Only the names of objects,
    // such as "Model::Hips", are kept.
    let text =
        decode_text(bytes, |line| line.trim_start().starts_with(';') || !line.contains("::"))?;
    let code = text.lines().filter(|line| !line.trim_start().starts_with(';'));
    let unquoted = code.flat_map(|line| line.split('"').step_by(2)).flat_map(str::bytes);
    let open: i64 = unquoted.map(|byte| i64::from(byte == b'{') - i64::from(byte == b'}')).sum();
    if open > 0 || !text.contains("Connections:") {
        return Err(Error::invalid(format!("is cut off at line {}", text.lines().count())));
    }
    Ok(match text {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    })
}

fn up_axis(axis: CoordinateAxis) -> UpAxis {
    match axis {
        CoordinateAxis::PositiveX => UpAxis::X,
        CoordinateAxis::NegativeX => UpAxis::NegativeX,
        CoordinateAxis::PositiveY | CoordinateAxis::Unknown => UpAxis::Y,
        CoordinateAxis::NegativeY => UpAxis::NegativeY,
        CoordinateAxis::PositiveZ => UpAxis::Z,
        CoordinateAxis::NegativeZ => UpAxis::NegativeZ,
    }
}

/// The line of a text file that has NaN or infinity in a list of numbers. ufbx refuses some
/// spellings of these, and does not say why.
fn line_not_finite(bytes: &[u8]) -> Option<usize> {
    let not_finite =
        |word: &str| word.trim().parse::<f64>().is_ok_and(|number| !number.is_finite());
    let mut lines = str::from_utf8(bytes).ok()?.lines();
    lines.position(|line| line.split([',', ':']).any(not_finite)).map(|index| index + 1)
}

fn refusal(error: &ufbx::Error, bytes: &[u8]) -> Error {
    if let Some(line) = line_not_finite(bytes) {
        return Error::invalid("has a number that is not finite").at(format!("line {line}"));
    }
    let too_large = |cause: String| Error::new(ErrorKind::TooLarge, cause);
    match error.type_ {
        ErrorType::TruncatedFile | ErrorType::Io => {
            Error::invalid("is cut off, or a count in it is larger than its data")
        }
        ErrorType::NodeDepthLimit => too_large(format!(
            "its nodes form a cycle, or are more than the limit of {} levels deep",
            limits::DEPTH
        )),
        _ if error.description.starts_with("Cyclic") => Error::invalid("its nodes form a cycle"),
        // This is all that ufbx says of a fault in a record's structure.
        _ if error.description == "Failed to load" => uneven_shape(bytes).unwrap_or_else(|| Error::invalid(
            "is a damaged FBX file: it is cut off, a record is malformed, or a count or index is out of range",
        )),
        ErrorType::MemoryLimit => {
            too_large("would need far more memory than a file of its size can".into())
        }
        _ => Error::invalid(
            format!("is a damaged FBX file: {} {}", error.description, error.info()).trim_end(),
        ),
    }
}

/// What ufbx had to repair, and what the character leaves out.
pub(super) fn warnings(scene: &ufbx::Scene) -> Vec<String> {
    let reworded = |warning: &ufbx::Warning| match warning.type_ {
        ufbx::WarningType::BadUnicode => {
            "some of its text is not UTF-8, and those characters are replaced".to_owned()
        }
        _ => warning.description.to_string(),
    };
    let mut warnings: Vec<String> = scene.metadata.warnings.iter().map(reworded).collect();
    warnings.order_by(Ord::cmp);
    warnings.dedup();
    let left_out = [
        (scene.nurbs_surfaces.len(), "NURBS surfaces"),
        (scene.nurbs_curves.len() + scene.line_curves.len(), "curves"),
        (scene.cache_deformers.len(), "vertex caches"),
        (scene.constraints.len(), "constraints"),
        (scene.audio_clips.len(), "sounds"),
    ];
    let left_out = left_out.into_iter().filter(|(count, _)| *count > 0);
    warnings
        .extend(left_out.map(|(count, what)| format!("its {what} are not read: it has {count}")));
    let animated: Vec<String> =
        unread_animation(scene).into_iter().map(|name| format!("`{name}`")).collect();
    if !animated.is_empty() {
        warnings
            .push(format!("the animation of its properties {} is not read", animated.join(", ")));
    }
    warnings
}

/// The properties that change in a take, and are no transform, visibility or blend shape's weight.
fn unread_animation(scene: &ufbx::Scene) -> BTreeSet<&str> {
    let is_read = |property: &ufbx::AnimProp| match property.element.type_ {
        ufbx::ElementType::Node => {
            let words = ["Lcl ", "Rotation", "Scaling", "Visibility"];
            words.iter().any(|word| property.prop_name.contains(word))
        }
        ufbx::ElementType::BlendChannel | ufbx::ElementType::AnimLayer => true,
        // Older files key a blend shape's weight on its mesh.
        ufbx::ElementType::Mesh => !scene.blend_channels.is_empty(),
        _ => false,
    };
    let changes = |property: &ufbx::AnimProp| {
        let mut curves = property.anim_value.curves.iter().flatten();
        curves.any(|curve| curve.keyframes.iter().any(|key| key.value != curve.keyframes[0].value))
    };
    let all = scene.anim_layers.iter().flat_map(|layer| layer.anim_props.iter());
    all.filter(|property| !is_read(property) && changes(property))
        .map(|property| &*property.prop_name)
        .collect()
}
