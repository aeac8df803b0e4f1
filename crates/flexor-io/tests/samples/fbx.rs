/// A text FBX file in centimetres. `Upper` is at (0, 100, 0), with a pre-rotation of 90 degrees about
/// Z, and turns back by as much in a second. `Löwer` is 50 along its X. A square's first vertex has
/// five weights, and its last has none.
pub(crate) fn arm() -> String {
    let bone = |id: u32, name: &str, properties: &str| {
        format!(
            "Model: {id}, \"Model::{name}\", \"LimbNode\" {{\nProperties70: {{\n{properties}\n}}\n}}\n"
        )
    };
    let mut objects = bone(
        10,
        "Upper",
        &[vector("Lcl Translation", "0,100,0"), vector("PreRotation", "0,0,90")].join("\n"),
    );
    objects += &bone(11, "Löwer", &vector("Lcl Translation", "50,0,0"));
    let mut links = "C: \"OO\",10,0\nC: \"OO\",11,10\n".to_owned();
    for id in 12..15 {
        objects += &bone(id, &format!("Spare{id}"), "");
        links += &format!("C: \"OO\",{id},0\n");
    }
    for joint in 10..15 {
        let (vertices, weights) = if joint == 10 {
            ("*3 {\na: 0,1,2", "*3 {\na: 2,1,1")
        } else {
            ("*1 {\na: 0", "*1 {\na: 2")
        };
        let (id, bind) = (
            joint + 30,
            if joint == 10 { "0,-1,0,0,1,0,0,0,0,0,1,0,-100,0,0,1" } else { IDENTITY },
        );
        objects += &format!(
            "Deformer: {id}, \"SubDeformer::\", \"Cluster\" {{\nIndexes: {vertices}\n}}\nWeights: {weights}\n}}\n\
             Transform: *16 {{\na: {bind}\n}}\nTransformLink: *16 {{\na: {IDENTITY}\n}}\n}}\n"
        );
        links += &format!("C: \"OO\",{id},22\nC: \"OO\",{joint},{id}\n");
    }
    format!("{HEADER}Objects: {{\n{objects}{OBJECTS}}}\nConnections: {{\n{links}{LINKS}}}\n")
}

pub(crate) fn vector(name: &str, numbers: &str) -> String {
    format!("P: \"{name}\", \"Vector3D\", \"Vector\", \"A\",{numbers}")
}

const IDENTITY: &str = "1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1";

const HEADER: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension: {
FBXVersion: 7400
}
GlobalSettings: {
Properties70: {
P: "UpAxis", "int", "Integer", "",1
P: "UpAxisSign", "int", "Integer", "",1
P: "FrontAxis", "int", "Integer", "",2
P: "FrontAxisSign", "int", "Integer", "",1
P: "CoordAxis", "int", "Integer", "",0
P: "CoordAxisSign", "int", "Integer", "",1
P: "UnitScaleFactor", "double", "Number", "",1
P: "TimeMode", "enum", "", "",11
}
}
"#;

const OBJECTS: &str = r#"Model: 20, "Model::Sleeve", "Mesh" {
}
Geometry: 21, "Geometry::", "Mesh" {
Vertices: *12 {
a: 0,100,0,10,100,0,10,150,0,0,150,0
}
PolygonVertexIndex: *4 {
a: 0,1,2,-4
}
LayerElementUV: 0 {
MappingInformationType: "ByPolygonVertex"
ReferenceInformationType: "Direct"
UV: *8 {
a: 0,0,1,0,1,0.75,0,0.75
}
}
}
Deformer: 22, "Deformer::", "Skin" {
}
Material: 23, "Material::Cloth", "" {
ShadingModel: "lambert"
Properties70: {
P: "DiffuseColor", "Color", "", "A",0.25,0.5,1
P: "DiffuseFactor", "Number", "", "A",1
}
}
Texture: 24, "Texture::Weave", "" {
FileName: "C:/Users/artist/maps/weave.tga"
RelativeFilename: "..\maps\weave.tga"
}
AnimationStack: 30, "AnimStack::Drop", "" {
Properties70: {
P: "LocalStart", "KTime", "Time", "",46186158000
P: "LocalStop", "KTime", "Time", "",92372316000
}
}
AnimationLayer: 31, "AnimLayer::Base", "" {
}
AnimationCurveNode: 32, "AnimCurveNode::R", "" {
}
AnimationCurve: 33, "AnimCurve::", "" {
KeyTime: *2 {
a: 46186158000,92372316000
}
KeyValueFloat: *2 {
a: 0,-90
}
KeyAttrFlags: *1 {
a: 4
}
KeyAttrDataFloat: *4 {
a: 0,0,0,0
}
KeyAttrRefCount: *1 {
a: 2
}
}
"#;

const LINKS: &str = r#"C: "OO",20,0
C: "OO",21,20
C: "OO",22,21
C: "OO",23,20
C: "OP",24,23, "DiffuseColor"
C: "OO",31,30
C: "OO",32,31
C: "OP",32,10, "Lcl Rotation"
C: "OP",33,32, "d|Z"
"#;
