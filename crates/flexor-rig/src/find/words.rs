//! Splits a bone's name into words, however its maker joined them.

use std::collections::BTreeSet;

/// Japanese names, as MMD has them, and Chinese ones. A longer term comes before any that it contains.
const JAPANESE: &[(&str, &str)] = &[
    ("左", "left"),
    ("右", "right"),
    ("全ての親", "root"),
    ("捩", "twist"),
    ("手首", "wrist"),
    ("足首", "ankle"),
    ("つま先", "toe"),
    ("足先", "toe"),
    ("親指", "thumb"),
    ("人差指", "index"),
    ("人指", "index"),
    ("中指", "middle finger"),
    ("薬指", "ring"),
    ("小指", "little"),
    ("上半身", "spine"),
    ("ひじ", "elbow"),
    ("肘", "elbow"),
    ("ひざ", "knee"),
    ("膝", "knee"),
    ("大腿", "thigh"),
    ("小腿", "shin"),
    ("腿", "leg"),
    ("前臂", "elbow"),
    ("臂", "arm"),
    ("脚", "foot"),
    ("头", "head"),
    ("翼", "wing"),
    ("翅", "wing"),
    ("肩", "shoulder"),
    ("腕", "arm"),
    ("足", "leg"),
    ("首", "neck"),
    ("頭", "head"),
    ("尻尾", "tail"),
    ("しっぽ", "tail"),
    ("髪", "hair"),
    ("袖", "sleeve"),
    ("スカート", "skirt"),
    ("ＩＫ", "ik"),
    ("先", "end"),
];

/// The words that riggers use in other languages, after the English for them. Accents may be left off.
const TRANSLATIONS: &[(&str, &str)] = &[
    (
        "left",
        "links linke linker gauche izq izquierda izquierdo esq esquerda esquerdo sinistra sinistro",
    ),
    (
        "right",
        "rechts rechte rechter droit droite der derecha derecho direita direito destra destro",
    ),
    ("head", "kopf tete tête cabeza cabeca cabeça testa golova glowa hoofd"),
    ("neck", "hals cou cuello pescoco pescoço collo sheya szyja nek"),
    ("pelvis", "becken bassin cadera quadril bacino"),
    ("spine", "bauch ruecken rücken colonne columna espalda coluna schiena pecho peito"),
    ("tail", "schwanz schweif queue cola cauda rabo coda hvost ogon staart"),
    ("wing", "flugel fluegel flügel aile ala asa krylo skrzydlo vleugel"),
    ("fin", "flosse nageoire aleta nadadeira pinna"),
    ("shoulder", "schulter epaule épaule hombro ombro spalla plecho"),
    ("humerus", "oberarm"),
    ("elbow", "unterarm coude codo antebrazo antebraco antebraço cotovelo avambraccio"),
    ("arm", "bras brazo braco braço braccio ruka"),
    ("hand", "mano mao mão poignet muneca muñeca"),
    ("finger", "doigt dedo dito"),
    ("thumb", "daumen pouce pulgar polegar pollice"),
    ("thigh", "oberschenkel cuisse muslo coxa coscia bedro"),
    ("knee", "unterschenkel knie genou rodilla joelho canela ginocchio golen koleno"),
    ("leg", "bein jambe patte pierna pata perna gamba zampa noga"),
    ("foot", "fuss fuß pfote huf pied pie pé piede stopa voet"),
    ("ear", "ohr oreille oreja orelha orecchio"),
    ("eye", "auge oeil ojo olho occhio"),
    ("jaw", "kiefer unterkiefer machoire mandibula"),
    ("front", "vorne vorder delantera delantero frente"),
    ("back", "hinten hinter arriere trasera trasero tras"),
];

/// Abbreviations for a quadruped's legs. `lf` and `rf` are not among them, since `lf` often means
/// just "left".
const LEG_ABBREVIATIONS: &[(&str, [&str; 2])] = &[
    ("fl", ["front", "left"]),
    ("fr", ["front", "right"]),
    ("bl", ["back", "left"]),
    ("br", ["back", "right"]),
    ("hl", ["back", "left"]),
    ("hr", ["back", "right"]),
    ("lb", ["back", "left"]),
    ("rb", ["back", "right"]),
];

/// At most this many words are looked for in one unbroken run of letters.
const MOST_JOINED_WORDS: usize = 4;
/// No word of the vocabulary has more letters than this.
const LONGEST_WORD: usize = 12;

/// The words of a name in lower case, without its namespace. Words that were run together, as in
/// `lowerarm` or `lhand`, come apart if all of them are in `vocabulary`.
pub(super) fn words(name: &str, vocabulary: &BTreeSet<&str>) -> Vec<String> {
    let mut name = name.rsplit([':', '|']).next().unwrap_or(name).to_owned();
    if !name.is_ascii() {
        for (term, english) in JAPANESE {
            name = name.replace(term, &format!(" {english} "));
        }
    }
    let mut words = Vec::new();
    let mut tokens = tokens(&name).into_iter().peekable();
    while let Some(mut token) = tokens.next() {
        // A slip of the shift key, as in `WIng`.
        let completes = |next: &String| {
            token.len() == 1
                && !vocabulary.contains(next.as_str())
                && vocabulary.contains((token.clone() + next).as_str())
        };
        if let Some(rest) = tokens.next_if(completes) {
            token += &rest;
        }
        if let Some((_, spelt_out)) = LEG_ABBREVIATIONS.iter().find(|(short, _)| *short == token) {
            words.extend(spelt_out.map(str::to_owned));
            continue;
        }
        let says_token =
            |(_, foreign): &&(&str, &str)| foreign.split(' ').any(|word| word == token);
        if let Some((english, _)) = TRANSLATIONS.iter().find(says_token) {
            token = (*english).to_owned();
        }
        match split_compound(&token, vocabulary, MOST_JOINED_WORDS) {
            Some(parts) => words.extend(parts.into_iter().map(str::to_owned)),
            None => words.push(token),
        }
    }
    words
}

/// Breaks at punctuation, around numbers, and at capitals: `LHipJoint2` is l, hip, joint, 2.
fn tokens(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let before = at.checked_sub(1).map_or(' ', |before| letters[before]);
        let starts_word = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        let capital = letter.is_uppercase() && (before.is_lowercase() || starts_word);
        if capital || letter.is_numeric() != before.is_numeric() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// The token as up to `most` words of the vocabulary, the longest first word that works.
fn split_compound<'a>(
    token: &'a str,
    vocabulary: &BTreeSet<&str>,
    most: usize,
) -> Option<Vec<&'a str>> {
    if vocabulary.contains(token) {
        return Some(vec![token]);
    }
    if most == 1 {
        return None;
    }
    for cut in (1..token.len().min(LONGEST_WORD + 1)).rev() {
        if let Some((first, rest)) = token.split_at_checked(cut)
            && vocabulary.contains(first)
            && let Some(mut words) = split_compound(rest, vocabulary, most - 1)
        {
            words.insert(0, first);
            return Some(words);
        }
    }
    None
}
