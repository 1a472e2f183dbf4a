//! The major versions at which the rules for class files changed.

pub const JAVA_1_1: u16 = 45;
pub const JAVA_1_4: u16 = 48;
pub const JAVA_5: u16 = 49;
pub const JAVA_6: u16 = 50;
pub const JAVA_7: u16 = 51;
pub const JAVA_8: u16 = 52;
pub const JAVA_9: u16 = 53;
pub const JAVA_11: u16 = 55;
pub const JAVA_16: u16 = 60;
pub const JAVA_17: u16 = 61;

/// The first version in which an attribute has a meaning. Older classes may hold anything under its name (JVMS 4.7).
pub fn introducing(attribute: &[u8]) -> u16 {
    match attribute {
        b"Signature"
        | b"EnclosingMethod"
        | b"LocalVariableTypeTable"
        | b"AnnotationDefault"
        | b"RuntimeVisibleAnnotations"
        | b"RuntimeInvisibleAnnotations"
        | b"RuntimeVisibleParameterAnnotations"
        | b"RuntimeInvisibleParameterAnnotations"
        | b"RuntimeVisibleTypeAnnotations"
        | b"RuntimeInvisibleTypeAnnotations" => JAVA_5,
        b"StackMapTable" => JAVA_6,
        b"BootstrapMethods" => JAVA_7,
        b"NestHost" | b"NestMembers" => JAVA_11,
        b"Record" => JAVA_16,
        b"PermittedSubclasses" => JAVA_17,
        _ => JAVA_1_1,
    }
}
