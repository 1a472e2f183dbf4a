//! Core reflection, and the references that the collector treats specially.

mod arrays;
pub mod boxing;
mod calls;
mod classes;
mod constant_pool;
mod members;
mod mirror;
mod nesting;
mod references;

pub use classes::protection_domain;
pub use members::{
    FIELD_MODIFIERS, METHOD_MODIFIERS, field_object, field_of, is_trusted_final, method_object, method_of,
};
pub use mirror::{class_array, class_name, describe_mirror};

use crate::bridge::Builtins;

/// The native methods of reflection.
pub const BUILTINS: Builtins = builtins! {
    "java/lang/Class" {
        "getClassAccessFlagsRaw0" => classes::raw_access_flags,
        "getClassFileVersion0" => classes::file_version,
        "getConstantPool" => constant_pool::of_class,
        "getDeclaredClasses0" => nesting::declared_classes,
        "getDeclaredConstructors0" => members::declared_constructors,
        "getDeclaredFields0" => members::declared_fields,
        "getDeclaredMethods0" => members::declared_methods,
        "getDeclaringClass0" => nesting::declaring_class,
        "getEnclosingMethod0" => nesting::enclosing_method,
        "getGenericSignature0" => classes::generic_signature,
        "getInterfaces0" => classes::interfaces,
        "getModifiers" => mirror::modifiers,
        "getNestHost0" => nesting::nest_host,
        "getNestMembers0" => nesting::nest_members,
        "getPermittedSubclasses0" => nesting::permitted_subclasses,
        "getPrimitiveClass" => classes::primitive_named,
        "getProtectionDomain0" => classes::protection_domain,
        "getRawAnnotations" => classes::annotations,
        "getRawTypeAnnotations" => classes::type_annotations,
        "getRecordComponents0" => members::record_components,
        "getSigners" => classes::signers,
        "getSimpleBinaryName0" => nesting::simple_name,
        "getSuperclass" => classes::superclass,
        "initClassName" => mirror::class_name,
        "isArray" => classes::is_array,
        "isAssignableFrom" => classes::is_assignable_from,
        "isHidden" => classes::is_hidden,
        "isInstance" => classes::is_instance,
        "isInterface" => classes::is_interface,
        "isPrimitive" => classes::is_primitive,
        "isRecord0" => |_: &mut _, class| Ok(members::is_record(class)),
        "setSigners" => classes::set_signers,
    }
    "java/lang/ref/Finalizer" {
        "isFinalizationEnabled" => references::is_finalization_enabled,
        "reportComplete" => references::report_finalized,
    }
    "java/lang/ref/PhantomReference" {
        "clear0" => references::clear,
        "refersTo0" => references::refers_to,
    }
    "java/lang/ref/Reference" {
        "clear0" => references::clear,
        "getAndClearReferencePendingList" => references::take_pending,
        "hasReferencePendingList" => references::has_pending,
        "refersTo0" => references::refers_to,
        "waitForReferencePendingList" => references::await_pending,
    }
    "java/lang/reflect/Array" {
        "get" => arrays::get,
        "getBoolean" => arrays::get_primitive::<bool>,
        "getByte" => arrays::get_primitive::<i8>,
        "getChar" => arrays::get_primitive::<u16>,
        "getDouble" => arrays::get_primitive::<f64>,
        "getFloat" => arrays::get_primitive::<f32>,
        "getInt" => arrays::get_primitive::<i32>,
        "getLength" => arrays::length,
        "getLong" => arrays::get_primitive::<i64>,
        "getShort" => arrays::get_primitive::<i16>,
        "multiNewArray" => arrays::new_multi_array,
        "newArray" => arrays::new_array,
        "set" => arrays::set,
        "setBoolean" => arrays::set_primitive::<bool>,
        "setByte" => arrays::set_primitive::<i8>,
        "setChar" => arrays::set_primitive::<u16>,
        "setDouble" => arrays::set_primitive::<f64>,
        "setFloat" => arrays::set_primitive::<f32>,
        "setInt" => arrays::set_primitive::<i32>,
        "setLong" => arrays::set_primitive::<i64>,
        "setShort" => arrays::set_primitive::<i16>,
    }
    "java/lang/reflect/Executable" {
        "getParameters0" => members::parameters,
        "getTypeAnnotationBytes0" => members::method_type_annotations,
    }
    "java/lang/reflect/Field" {
        "getTypeAnnotationBytes0" => members::field_type_annotations,
    }
    "jdk/internal/reflect/ConstantPool" {
        "getClassAt0" => constant_pool::class::<true>,
        "getClassAtIfLoaded0" => constant_pool::class::<false>,
        "getClassRefIndexAt0" => constant_pool::class_index,
        "getDoubleAt0" => constant_pool::number::<f64>,
        "getFieldAt0" => constant_pool::field::<true>,
        "getFieldAtIfLoaded0" => constant_pool::field::<false>,
        "getFloatAt0" => constant_pool::number::<f32>,
        "getIntAt0" => constant_pool::number::<i32>,
        "getLongAt0" => constant_pool::number::<i64>,
        "getMemberRefInfoAt0" => constant_pool::member_names,
        "getMethodAt0" => constant_pool::method::<true>,
        "getMethodAtIfLoaded0" => constant_pool::method::<false>,
        "getNameAndTypeRefIndexAt0" => constant_pool::name_and_type_index,
        "getNameAndTypeRefInfoAt0" => constant_pool::name_and_type,
        "getSize0" => constant_pool::size,
        "getStringAt0" => constant_pool::string,
        "getTagAt0" => constant_pool::tag,
        "getUTF8At0" => constant_pool::utf8,
    }
    "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" { "newInstance0" => calls::construct }
    "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" { "invoke0" => calls::invoke }
    "jdk/internal/reflect/NativeConstructorAccessorImpl" { "newInstance0" => calls::construct }
    "jdk/internal/reflect/NativeMethodAccessorImpl" { "invoke0" => calls::invoke }
    "jdk/internal/reflect/Reflection" {
        "areNestMates" => nesting::are_nestmates,
        "getClassAccessFlags" => classes::access_flags,
    }
};

superseded! {
    JVM_AreNestMates JVM_ConstantPoolGetClassAt JVM_ConstantPoolGetClassAtIfLoaded JVM_ConstantPoolGetClassRefIndexAt
    JVM_ConstantPoolGetDoubleAt JVM_ConstantPoolGetFieldAt JVM_ConstantPoolGetFieldAtIfLoaded
    JVM_ConstantPoolGetFloatAt JVM_ConstantPoolGetIntAt JVM_ConstantPoolGetLongAt JVM_ConstantPoolGetMemberRefInfoAt
    JVM_ConstantPoolGetMethodAt JVM_ConstantPoolGetMethodAtIfLoaded JVM_ConstantPoolGetNameAndTypeRefIndexAt
    JVM_ConstantPoolGetNameAndTypeRefInfoAt JVM_ConstantPoolGetSize JVM_ConstantPoolGetStringAt
    JVM_ConstantPoolGetTagAt JVM_ConstantPoolGetUTF8At JVM_FindPrimitiveClass JVM_GetAndClearReferencePendingList
    JVM_GetArrayElement JVM_GetArrayLength JVM_GetClassAccessFlags JVM_GetClassAnnotations
    JVM_GetClassConstantPool JVM_GetClassDeclaredConstructors JVM_GetClassDeclaredFields JVM_GetClassDeclaredMethods
    JVM_GetClassFileVersion JVM_GetClassInterfaces JVM_GetClassModifiers JVM_GetClassSignature JVM_GetClassSigners
    JVM_GetClassTypeAnnotations JVM_GetDeclaredClasses JVM_GetDeclaringClass JVM_GetEnclosingMethodInfo
    JVM_GetFieldTypeAnnotations JVM_GetMethodParameters JVM_GetMethodTypeAnnotations JVM_GetNestHost
    JVM_GetNestMembers JVM_GetPermittedSubclasses JVM_GetPrimitiveArrayElement JVM_GetProtectionDomain
    JVM_GetRecordComponents JVM_GetSimpleBinaryName JVM_HasReferencePendingList JVM_InitClassName JVM_InvokeMethod
    JVM_IsArrayClass JVM_IsFinalizationEnabled JVM_IsHiddenClass JVM_IsInterface JVM_IsPrimitiveClass JVM_IsRecord
    JVM_NewArray JVM_NewInstanceFromConstructor JVM_NewMultiArray JVM_PhantomReferenceRefersTo JVM_ReferenceClear
    JVM_ReferenceRefersTo JVM_ReportFinalizationComplete JVM_SetArrayElement JVM_SetClassSigners
    JVM_SetPrimitiveArrayElement JVM_WaitForReferencePendingList
}
