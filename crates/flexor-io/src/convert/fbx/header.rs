//! What surrounds a file's objects: who wrote it, its unit, axes and frame rate, and its tables of contents.

use std::collections::BTreeMap;

use super::records::{CREATION_TIME, FILE_ID, Field, Objects, Properties, Record, SCENE};
use super::takes::Take;
use crate::fbx_layout::FbxLayout;

const CREATOR: &str = concat!("Flexor ", env!("CARGO_PKG_VERSION"));
/// Frame rates, after FBX's number for each.
const TIME_MODES: [(i32, f64); 13] = [
    (1, 120.0),
    (2, 100.0),
    (3, 60.0),
    (4, 50.0),
    (5, 48.0),
    (6, 30.0),
    (9, 30.0 / 1.001),
    (10, 25.0),
    (11, 24.0),
    (13, 24.0 / 1.001),
    (15, 96.0),
    (16, 72.0),
    (17, 60.0 / 1.001),
];
const CUSTOM_RATE: i32 = 14;

/// The whole file. Its current take is the last.
pub(super) fn around(
    objects: Objects,
    layout: &FbxLayout,
    takes: &[Take<'_>],
    fps: f64,
) -> Vec<Record> {
    let current = takes.last().map_or("", |take| &take.name);
    let date = [
        ("Version", 1000),
        ("Year", 1970),
        ("Month", 1),
        ("Day", 1),
        ("Hour", 10),
        ("Minute", 0),
        ("Second", 0),
        ("Millisecond", 0),
    ];
    let document = Record::new("Document", [1_i64.into(), "Scene".into(), "Scene".into()]).with([
        Properties::default()
            .with("SourceObject", ["object", "", ""], &[])
            .text("ActiveAnimStackName", current)
            .record(),
        Record::of("RootNode", SCENE),
    ]);
    let listed = takes.iter().map(|take| {
        let span = |name| Record::new(name, [0_i64.into(), take.end().into()]);
        Record::of("Take", take.name.as_str()).with([span("LocalTime"), span("ReferenceTime")])
    });
    vec![
        Record::group(
            "FBXHeaderExtension",
            [
                Record::of("FBXHeaderVersion", 1003),
                Record::of("FBXVersion", 7400),
                Record::of("EncryptionType", 0),
                Record::group(
                    "CreationTimeStamp",
                    date.map(|(name, number)| Record::of(name, number)),
                ),
                Record::of("Creator", CREATOR),
            ],
        ),
        Record::of("FileId", Field::Bytes(FILE_ID.into())),
        Record::of("CreationTime", CREATION_TIME),
        Record::of("Creator", CREATOR),
        settings(layout, fps, takes.last().map_or(0, Take::end)),
        Record::group("Documents", [Record::of("Count", 1), document]),
        Record::group("References", []),
        definitions(&objects),
        Record::group("Objects", objects.records),
        Record::group("Connections", objects.connections),
        Record::group("Takes", [Record::of("Current", current)]).with(listed.collect::<Vec<_>>()),
    ]
}

fn settings(layout: &FbxLayout, fps: f64, end: i64) -> Record {
    let [right, up, front] = layout.axes;
    let mut properties = Properties::default();
    for (name, (axis, sign)) in
        [("UpAxis", up), ("FrontAxis", front), ("CoordAxis", right), ("OriginalUpAxis", up)]
    {
        properties = properties.integer(name, axis).integer(&format!("{name}Sign"), sign);
    }
    let mode = TIME_MODES.iter().find(|(_, rate)| (rate / fps - 1.0).abs() < 1e-6);
    let properties = properties
        .double("UnitScaleFactor", layout.centimetres_in_unit)
        .double("OriginalUnitScaleFactor", layout.centimetres_in_unit)
        .choice("TimeMode", mode.map_or(CUSTOM_RATE, |(mode, _)| *mode))
        .time("TimeSpanStart", 0)
        .time("TimeSpanStop", end)
        .double("CustomFrameRate", fps);
    Record::group("GlobalSettings", [Record::of("Version", 1000), properties.record()])
}

/// How many objects there are of each kind.
fn definitions(objects: &Objects) -> Record {
    let mut counts = BTreeMap::from([("GlobalSettings", 1)]);
    objects.records.iter().for_each(|record| *counts.entry(record.name()).or_default() += 1);
    let kinds = counts
        .iter()
        .map(|(&kind, &count)| Record::of("ObjectType", kind).with([Record::of("Count", count)]));
    let totals = [Record::of("Version", 100), Record::of("Count", counts.values().sum::<i32>())];
    Record::group("Definitions", totals).with(kinds.collect::<Vec<_>>())
}
