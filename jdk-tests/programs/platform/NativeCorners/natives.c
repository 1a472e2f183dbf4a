/* The native methods of NativeCorners.java. */
#include <jni.h>
#include <stdio.h>
#include <xmmintrin.h>

#define NATIVE(type, name, ...) \
    JNIEXPORT type JNICALL Java_NativeCorners_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)
#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define UTF(string) ((string) ? JNI(GetStringUTFChars, string, NULL) : NULL)

/* As a library built with -ffast-math does when it is loaded. */
__attribute__((constructor)) static void flush_to_zero(void) { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }

NATIVE(jobject, find, jstring name) { return JNI(FindClass, UTF(name)); }

NATIVE(jobject, define, jstring name, jobject loader, jbyteArray bytes) {
    return JNI(DefineClass, UTF(name), loader, JNI(GetByteArrayElements, bytes, NULL), JNI(GetArrayLength, bytes));
}

static jmethodID method(JNIEnv *env, jclass class, jstring name, jstring type, jboolean is_static) {
    return (is_static ? (*env)->GetStaticMethodID : (*env)->GetMethodID)(env, class, UTF(name), UTF(type));
}

NATIVE(jobject, method, jclass class, jstring name, jstring type, jboolean is_static) {
    jmethodID found = method(env, class, name, type, is_static);
    return found ? JNI(ToReflectedMethod, class, found, is_static) : NULL;
}

NATIVE(jobject, field, jclass class, jstring name, jstring type, jboolean is_static) {
    jfieldID found = (is_static ? (*env)->GetStaticFieldID : (*env)->GetFieldID)(env, class, UTF(name), UTF(type));
    return found ? JNI(ToReflectedField, class, found, is_static) : NULL;
}

NATIVE(jobject, call, jobject object, jclass class, jstring name, jboolean is_virtual) {
    jmethodID found = JNI(GetMethodID, class, UTF(name), "()Ljava/lang/String;");
    return is_virtual ? JNI(CallObjectMethod, object, found) : JNI(CallNonvirtualObjectMethod, object, class, found);
}

NATIVE(jobject, allocate, jclass class) { return JNI(AllocObject, class); }
NATIVE(jobject, superclass, jclass class) { return JNI(GetSuperclass, class); }
NATIVE(jobject, module, jobject class) { return JNI(GetModule, class); }
NATIVE(jboolean, assignable, jclass from, jclass to) { return JNI(IsAssignableFrom, from, to); }
NATIVE(void, raise, jclass class, jstring message) { JNI(ThrowNew, class, UTF(message)); }
NATIVE(void, store, jobjectArray array, jint index, jobject element) { JNI(SetObjectArrayElement, array, index, element); }
NATIVE(jobject, array, jint length, jclass class, jobject initial) { return JNI(NewObjectArray, length, class, initial); }
NATIVE(jint, enter, jobject object) { return JNI(MonitorEnter, object); }
NATIVE(jint, exit, jobject object) { return JNI(MonitorExit, object); }
NATIVE(jobject, buffer, jlong capacity) { return JNI(NewDirectByteBuffer, env, capacity); }

NATIVE(void, bind, jclass class, jstring name, jstring type) {
    JNINativeMethod entry = {(char *)UTF(name), (char *)UTF(type), flush_to_zero};
    JNI(RegisterNatives, class, &entry, 1);
}

NATIVE(jobject, lengths, jstring text) {
    char report[80], *end = report + sprintf(report, "%d %d ", JNI(GetStringLength, text), JNI(GetStringUTFLength, text));
    for (const char *byte = UTF(text); *byte; byte++) end += sprintf(end, "%02x", *byte & 0xff);
    const jchar *units = JNI(GetStringCritical, text, NULL);
    sprintf(end, " %x", units[0]);
    JNI(ReleaseStringCritical, text, units);
    return JNI(NewStringUTF, report);
}

/* Libraries hand back a pointer that they have moved on, and HotSpot lets them. */
NATIVE(void, fill, jintArray numbers) {
    jint count = JNI(GetArrayLength, numbers), *next = JNI(GetPrimitiveArrayCritical, numbers, NULL);
    while (count) *next++ = count--;
    JNI(ReleasePrimitiveArrayCritical, numbers, next, 0);
}

static jweak watched;
NATIVE(void, watch, jobject object) { watched = JNI(NewWeakGlobalRef, object); }
NATIVE(jobject, watched) { return watched; }

NATIVE(jint, frames) {
    JNI(DeleteLocalRef, self);
    return JNI(PushLocalFrame, -1) * 100 + JNI(EnsureLocalCapacity, -1) * 10 + JNI(EnsureLocalCapacity, 1000);
}
