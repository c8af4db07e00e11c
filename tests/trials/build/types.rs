//! The types of random protocols. They are known by their names in Rust.

pub type Ty = &'static str;

pub const INTEGERS: [Ty; 4] = ["u8", "i8", "Int", "Nat"];
pub const OPTIONS: [Ty; 3] = ["Option<Node>", "Option<u8>", "Option<Colour>"];
/// Those that `forall` ranges over.
pub const FINITE: [Ty; 7] = ["Node", "Node", "Slot", "Colour", "bool", "Message", "(Node, Slot)"];
pub const ORDERED: [Ty; 8] = ["u8", "i8", "Int", "Nat", "Slot", "Colour", "Option<u8>", "Record"];
pub const PLAIN: [Ty; 14] = [
    "bool",
    "bool",
    "u8",
    "i8",
    "Int",
    "Nat",
    "Node",
    "Slot",
    "Colour",
    "Message",
    "Record",
    "Option<Node>",
    "Option<u8>",
    "Option<Colour>",
];
pub const COLLECTIONS: [Ty; 17] = [
    "Set<Node>",
    "Set<Node>",
    "Set<Slot>",
    "Set<Colour>",
    "Set<Message>",
    "Set<(Node, Slot)>",
    "Set<u8>",
    "Map<Node, bool>",
    "Map<Node, u8>",
    "Map<Node, Colour>",
    "Map<Node, Record>",
    "Map<Node, Option<Node>>",
    "Map<Slot, Set<Node>>",
    "Map<Colour, Int>",
    "Counts<Colour>",
    "Seq<Node>",
    "Seq<u8>",
];

/// `inside("Set", "Set<Node>")` is `Node`.
pub fn inside(wrapper: &str, ty: Ty) -> Option<Ty> {
    ty.strip_prefix(wrapper)?.strip_prefix('<')?.strip_suffix('>')
}

/// The key and the entry of a map.
pub fn mapping(ty: Ty) -> Option<(Ty, Ty)> {
    inside("Map", ty)?.split_once(", ")
}

/// What its `iter` yields.
pub fn member(ty: Ty) -> Option<Ty> {
    ["Set", "Seq", "Quorum"].into_iter().find_map(|wrapper| inside(wrapper, ty))
}

pub fn literal(ty: Ty, value: i32) -> String {
    let suffix = match ty {
        "Int" => "i128",
        "Nat" => "u128",
        _ => ty,
    };
    if value < 0 { format!("({value}{suffix})") } else { format!("{value}{suffix}") }
}
