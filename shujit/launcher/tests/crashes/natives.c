/* The native methods of Crashing.java. */
#include <jni.h>

void store_one(volatile int *address) { *address = 1; }

JNIEXPORT void JNICALL Java_Crashing_store(JNIEnv *env, jclass self, jlong address) { store_one((int *)address); }

JNIEXPORT void JNICALL Java_Crashing_jump(JNIEnv *env, jclass self) { ((void (*)(void))0x10)(); }

JNIEXPORT void JNICALL Java_Crashing_misuse(JNIEnv *env, jclass self, jobject object) {
    (*env)->GetIntArrayElements(env, object, NULL);
}
