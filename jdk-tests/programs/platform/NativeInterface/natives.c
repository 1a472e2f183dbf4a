/* The native methods of NativeInterface.java. */
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#define NATIVE(type, name, ...) \
    JNIEXPORT type JNICALL Java_NativeInterface_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)
#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define BASE JNI(FindClass, "NativeInterface$Base")

static JavaVM *vm;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *loading, void *reserved) {
    JNIEnv *env;
    vm = loading;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    return BASE ? JNI_VERSION_1_8 : JNI_ERR;
}

static jobject call_with_list(JNIEnv *env, jclass class, jmethodID method, ...) {
    va_list list;
    va_start(list, method);
    jobject result = JNI(CallStaticObjectMethodV, class, method, list);
    va_end(list);
    return result;
}

NATIVE(jobject, echo, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f, jdouble d, jobject o, jfloat f2,
       jdouble d2, jfloat f3, jdouble d3, jfloat f4, jdouble d4, jfloat f5, jdouble d5, jbyte last, jint form) {
    jmethodID method = JNI(GetStaticMethodID, self, "describe", "(ZBCSIJFDLjava/lang/Object;FDFDFDFDB)Ljava/lang/String;");
#define ALL z, b, c, s, i, j, f, d, o, f2, d2, f3, d3, f4, d4, f5, d5, last
    if (form == 0) return JNI(CallStaticObjectMethod, self, method, ALL);
    if (form == 1) return call_with_list(env, self, method, ALL);
    jvalue values[] = {{.z = z}, {.b = b}, {.c = c}, {.s = s}, {.i = i}, {.j = j}, {.f = f}, {.d = d}, {.l = o},
                       {.f = f2}, {.d = d2}, {.f = f3}, {.d = d3}, {.f = f4}, {.d = d4}, {.f = f5}, {.d = d5}, {.b = last}};
    return JNI(CallStaticObjectMethodA, self, method, values);
}

/* The bits beyond a narrow result are undefined. */
NATIVE(jint, dirtyBoolean) { return 0x1202; }
NATIVE(jint, dirtyByte) { return 0x12f0; }
NATIVE(jint, dirtyChar) { return -2; }

NATIVE(jint, over_1loaded__I, jint value) { return value + 1; }
NATIVE(jint, over_1loaded___3Ljava_lang_String_2, jarray values) { return JNI(GetArrayLength, values); }

static jint one(void) { return 1; }
static jint two(void) { return 2; }

NATIVE(void, register, jint which) {
    JNINativeMethod method = {"registered", "()I", which == 1 ? one : two};
    if (which == 3) JNI(UnregisterNatives, self);
    else JNI(RegisterNatives, self, &method, 1);
}

#define BUMP(Type, name, letter, amount) \
    field = JNI(GetFieldID, class, name, letter); \
    JNI(Set##Type##Field, object, field, JNI(Get##Type##Field, object, field) + amount)

NATIVE(jobject, build) {
    jclass class = JNI(FindClass, "NativeInterface$Derived");
    jobject object = JNI(NewObject, class, JNI(GetMethodID, class, "<init>", "(FJ)V"), 1.25f, (jlong)1 << 40);
    jfieldID field;
    BUMP(Boolean, "flag", "Z", 1);
    BUMP(Byte, "tiny", "B", -2);
    BUMP(Char, "letter", "C", 0xfff0);
    BUMP(Short, "small", "S", -4);
    BUMP(Int, "number", "I", -5);
    BUMP(Long, "wide", "J", 6);
    BUMP(Float, "single", "F", 7);
    BUMP(Double, "precise", "D", 8.5);
    JNI(SetObjectField, object, JNI(GetFieldID, class, "other", "Ljava/lang/Object;"), JNI(GetSuperclass, class));
    field = JNI(GetStaticFieldID, class, "shared", "D");
    JNI(SetStaticDoubleField, class, field, JNI(GetStaticDoubleField, class, field) + 0.25);
    return object;
}

NATIVE(jobject, names, jobject object) {
    jmethodID name = JNI(GetMethodID, BASE, "name", "()Ljava/lang/String;");
    jobject selected = JNI(CallObjectMethod, object, name), exact = JNI(CallNonvirtualObjectMethod, object, BASE, name);
    jmethodID concat = JNI(GetMethodID, JNI(GetObjectClass, exact), "concat", "(Ljava/lang/String;)Ljava/lang/String;");
    return JNI(CallObjectMethod, selected, concat, exact);
}

NATIVE(jdouble, results) {
    return JNI(CallStaticFloatMethod, self, JNI(GetStaticMethodID, self, "half", "()F"))
         + JNI(CallStaticByteMethod, self, JNI(GetStaticMethodID, self, "minusOne", "()B"));
}

NATIVE(void, arrays, jshortArray shorts, jdoubleArray doubles, jint start, jint count) {
    jshort region[3];
    JNI(GetShortArrayRegion, shorts, start, count, region);
    if (JNI(ExceptionCheck)) return;
    JNI(SetShortArrayRegion, shorts, 0, count, region);
    jdouble *elements = JNI(GetDoubleArrayElements, doubles, NULL);
    elements[0] += 10;
    JNI(ReleaseDoubleArrayElements, doubles, elements, JNI_COMMIT);
    elements[1] += 10;
    JNI(ReleaseDoubleArrayElements, doubles, elements, JNI_ABORT);
    elements = JNI(GetPrimitiveArrayCritical, doubles, NULL);
    jshort *nested = JNI(GetPrimitiveArrayCritical, shorts, NULL);
    elements[2] += nested[0];
    JNI(ReleasePrimitiveArrayCritical, shorts, nested, 0);
    JNI(ReleasePrimitiveArrayCritical, doubles, elements, 0);
}

NATIVE(jobject, strings, jstring text, jint start, jint count) {
    jchar units[3];
    char bytes[10];
    JNI(GetStringRegion, text, start, count, units);
    if (JNI(ExceptionCheck)) return NULL;
    JNI(GetStringUTFRegion, JNI(NewString, units, count), 0, count, bytes);
    return JNI(NewStringUTF, bytes);
}

NATIVE(jobject, references, jobject object) {
    jobject global = JNI(NewGlobalRef, object), weak = JNI(NewWeakGlobalRef, object);
    JNI(PushLocalFrame, 4);
    jobject doomed = JNI(NewWeakGlobalRef, JNI(NewIntArray, 1));
    jobject survivor = JNI(PopLocalFrame, JNI(NewLocalRef, weak));
    /* A chain in which each reference is deleted after the next is made. */
    jobject link = JNI(NewLocalRef, object);
    for (int i = 0; i < 1000; i++) {
        jobject next = JNI(NewLocalRef, link);
        JNI(DeleteLocalRef, link);
        link = next;
    }
    JNI(DeleteLocalRef, self);
    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
    char report[40];
    sprintf(report, "%d %d %d, %d %d %d", JNI(GetObjectRefType, survivor), JNI(GetObjectRefType, global),
            JNI(GetObjectRefType, weak), JNI(IsSameObject, survivor, global), JNI(IsSameObject, link, weak),
            JNI(IsSameObject, doomed, NULL));
    JNI(DeleteGlobalRef, global);
    JNI(DeleteWeakGlobalRef, weak);
    /* Returning closes a frame that is left open. */
    JNI(PushLocalFrame, 4);
    return JNI(NewStringUTF, report);
}

NATIVE(void, lookUp, jint what) {
    switch (what) {
    case 0: JNI(FindClass, "no/Such"); break;
    case 1: JNI(GetMethodID, self, "half", "()F"); break;
    case 2: JNI(GetFieldID, BASE, "shared", "D"); break;
    case 3: JNI(AllocObject, JNI(FindClass, "java/lang/Number")); break;
    case 4: JNI(SetObjectArrayElement, JNI(NewObjectArray, 1, self, NULL), 1, NULL); break;
    case 5: JNI(NewLongArray, -1); break;
    case 6: JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "from C"); break;
    case 7:
        JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "left pending");
        JNI(CallStaticVoidMethod, self, JNI(GetStaticMethodID, self, "cleanUp", "()V"));
        break;
    }
}

NATIVE(jobject, reflect, jobject member, jboolean is_field) {
    if (is_field) return JNI(ToReflectedField, BASE, JNI(FromReflectedField, member), JNI_FALSE);
    return JNI(ToReflectedMethod, BASE, JNI(FromReflectedMethod, member), JNI_FALSE);
}

NATIVE(jobject, buffer, jobject from) {
    char *start = JNI(GetDirectBufferAddress, from);
    return start ? JNI(NewDirectByteBuffer, start + 2, JNI(GetDirectBufferCapacity, from) - 2) : NULL;
}

NATIVE(jboolean, locks, jobject object) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    jmethodID holds = JNI(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z");
    JNI(MonitorEnter, object);
    jboolean both = JNI(CallStaticBooleanMethod, thread, holds, object) && JNI(CallStaticBooleanMethod, thread, holds, self);
    JNI(MonitorExit, object);
    return both && !JNI(CallStaticBooleanMethod, thread, holds, object);
}

static void *visit(void *unused) {
    JNIEnv *env;
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "visitor", NULL};
    for (int is_daemon = 0; (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) == JNI_EDETACHED && is_daemon < 2; is_daemon++) {
        (is_daemon ? (*vm)->AttachCurrentThreadAsDaemon : (*vm)->AttachCurrentThread)(vm, (void **)&env, &arguments);
        jclass class = JNI(FindClass, "NativeInterface");
        JNI(CallStaticVoidMethod, class, JNI(GetStaticMethodID, class, "visit", "()V"));
        (*vm)->DetachCurrentThread(vm);
    }
    return NULL;
}

NATIVE(void, attach) {
    pthread_t thread;
    pthread_create(&thread, NULL, visit, NULL);
    pthread_join(thread, NULL);
}
