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

/// The arm with all else that glTF can hold: maps, a second UV set, colours, a camera, a light, a blend
/// shape with an in-between, a hidden `Cuff` that the take shows, and two levels of detail.
pub(crate) fn dressed_arm() -> String {
    let texture = |id: u32, file: &str, properties: &str| {
        format!(
            "Texture: {id}, \"Texture::\", \"\" {{\nRelativeFilename: \"{file}\"\nProperties70: {{\n{properties}\n}}\n}}\n"
        )
    };
    let placed = [
        "P: \"UVSet\", \"KString\", \"\", \"\", \"second\"".to_owned(),
        vector("Translation", "0,0.25,0"),
        vector("Scaling", "2,0.5,1"),
    ];
    // The take's one curve, with other values.
    let turn = &OBJECTS[OBJECTS.find("AnimationCurve: 33").unwrap()..];
    let curve = |id: &str, values: &str| turn.replace(": 33", id).replace("0,-90", values);
    let added = [
        texture(80, "normal.png", &placed.join("\n")),
        texture(81, "grey.png", ""),
        texture(82, "height.png", ""),
        curve(": 57", "0,100"),
        curve(": 76", "0,1"),
    ];
    let surface = [
        vector("EmissiveColor", "0,1,0.5"),
        vector("TransparentColor", "1,1,1"),
        "P: \"EmissiveFactor\", \"Number\", \"\", \"A\",2".to_owned(),
        "P: \"TransparencyFactor\", \"Number\", \"\", \"A\",0.75\n".to_owned(),
    ];
    arm()
        .replace(
            "\"lambert\"\nProperties70: {\n",
            &format!("\"phong\"\nProperties70: {{\n{}", surface.join("\n")),
        )
        .replace("LayerElementUV: 0", &format!("{MORE_SETS}LayerElementUV: 0"))
        .replace(
            "}\nConnections: {\n",
            &format!("{}{MORE_OBJECTS}}}\nConnections: {{\n{MORE_LINKS}", added.concat()),
        )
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

const MORE_SETS: &str = r#"LayerElementUV: 1 {
Name: "second"
MappingInformationType: "ByPolygonVertex"
ReferenceInformationType: "Direct"
UV: *8 {
a: 0,0,0.5,0,0.5,0.5,0,0.5
}
}
LayerElementColor: 0 {
MappingInformationType: "AllSame"
ReferenceInformationType: "Direct"
Colors: *4 {
a: 1,0.5,0.25,1
}
}
"#;

const MORE_OBJECTS: &str = r#"Deformer: 50, "Deformer::Shapes", "BlendShape" {
}
Deformer: 51, "SubDeformer::Puff", "BlendShapeChannel" {
Properties70: {
P: "DeformPercent", "Number", "", "A",25
}
FullWeights: *2 {
a: 50,100
}
}
Geometry: 52, "Geometry::Half", "Shape" {
Indexes: *1 {
a: 0
}
Vertices: *3 {
a: 20,0,0
}
}
Geometry: 53, "Geometry::Full", "Shape" {
Indexes: *1 {
a: 0
}
Vertices: *3 {
a: 0,0,40
}
}
AnimationCurveNode: 56, "AnimCurveNode::DeformPercent", "" {
}
Model: 60, "Model::Eye", "Camera" {
Properties70: {
P: "hits", "int", "Integer", "U",42
P: "note", "KString", "", "U", "a &quot;b&quot;"
P: "solid", "Bool", "", "A+U",1
P: "tint", "Vector", "", "A+U",0.5,0,1
}
}
NodeAttribute: 61, "NodeAttribute::", "Camera" {
Properties70: {
P: "ApertureMode", "enum", "", "",2
P: "FieldOfView", "FieldOfView", "", "A",30
P: "NearPlane", "double", "Number", "",20
P: "FarPlane", "double", "Number", "",5000
}
}
Model: 62, "Model::Lamp", "Light" {
}
NodeAttribute: 63, "NodeAttribute::", "Light" {
Properties70: {
P: "LightType", "enum", "", "",2
P: "Intensity", "Number", "", "A",250
P: "OuterAngle", "Number", "", "A",60
}
}
Model: 70, "Model::Levels", "LodGroup" {
}
NodeAttribute: 71, "NodeAttribute::", "LodGroup" {
}
Model: 72, "Model::Near", "Mesh" {
}
Model: 73, "Model::Far", "Mesh" {
}
Model: 74, "Model::Cuff", "Mesh" {
Properties70: {
P: "Visibility", "Visibility", "", "A",0
}
}
AnimationCurveNode: 75, "AnimCurveNode::Visibility", "" {
}
Geometry: 77, "Geometry::", "Mesh" {
Vertices: *9 {
a: 0,0,0,10,0,0,0,10,0
}
PolygonVertexIndex: *3 {
a: 0,1,-3
}
}
"#;

const MORE_LINKS: &str = r#"C: "OO",50,21
C: "OO",51,50
C: "OO",52,51
C: "OO",53,51
C: "OO",56,31
C: "OP",56,51, "DeformPercent"
C: "OP",57,56, "d|DeformPercent"
C: "OO",60,0
C: "OO",61,60
C: "OO",62,0
C: "OO",63,62
C: "OO",70,0
C: "OO",71,70
C: "OO",72,70
C: "OO",73,70
C: "OO",74,0
C: "OO",75,31
C: "OP",75,74, "Visibility"
C: "OP",76,75, "d|Visibility"
C: "OO",77,72
C: "OO",77,73
C: "OO",77,74
C: "OP",80,23, "NormalMap"
C: "OP",81,23, "TransparentColor"
C: "OP",81,23, "ShininessExponent"
C: "OP",82,23, "Bump"
"#;
