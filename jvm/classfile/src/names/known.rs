//! Names that the JVMS gives a meaning.

pub const CONSTRUCTOR: &[u8] = b"<init>";
pub const CLASS_INITIALIZER: &[u8] = b"<clinit>";
pub const OBJECT: &[u8] = b"java/lang/Object";
pub const STRING: &[u8] = b"java/lang/String";
pub const CLASS: &[u8] = b"java/lang/Class";
pub const THROWABLE: &[u8] = b"java/lang/Throwable";
pub const CLONEABLE: &[u8] = b"java/lang/Cloneable";
pub const SERIALIZABLE: &[u8] = b"java/io/Serializable";
pub const METHOD_HANDLE: &[u8] = b"java/lang/invoke/MethodHandle";
pub const METHOD_TYPE: &[u8] = b"java/lang/invoke/MethodType";
