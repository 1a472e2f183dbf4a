/* Hosts a JVM through the invocation interface. Usage: host SCENE OPTION... */

#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_OPTIONS = 16, ABORT_HOOK_STATUS = 9 };

/* Where a VM that ignored its host's thread-local variables would put its own. */
static __thread long canaries[64];
static JavaVM *vm;

static void on_vm_exit(jint status) { printf("exit hook %d\n", status); }

static void on_vm_abort(void) {
    puts("abort hook");
    _exit(ABORT_HOOK_STATUS);
}

static jint on_vm_print(FILE *stream, const char *format, va_list arguments) {
    fputs("printed: ", stream);
    return vfprintf(stream, format, arguments);
}

static void call(JNIEnv *env, const char *name) {
    jclass guest = (*env)->FindClass(env, "Guest");
    if (guest) (*env)->CallStaticVoidMethod(env, guest, (*env)->GetStaticMethodID(env, guest, name, "()V"));
    (*env)->ExceptionDescribe(env);
}

static void count_vms(void) {
    JavaVM *found = NULL;
    jsize count = -1;
    JNI_GetCreatedJavaVMs(&found, 1, &count);
    printf("%d VMs%s\n", count, count && found == vm ? ", ours" : "");
}

static void *visit(void *name) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_10, name, NULL};
    printf("GetEnv %d\n", (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_10));
    jint attached = (*vm)->AttachCurrentThread(vm, (void **)&env, &arguments);
    printf("attach %d\n", attached);
    if (attached == JNI_OK) {
        call(env, "visit");
        printf("detach %d\n", (*vm)->DetachCurrentThread(vm));
    }
    return NULL;
}

static void visit_from_a_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, visit, "visitor");
    pthread_join(thread, NULL);
}

static void live_and_die(JNIEnv *env, JavaVMInitArgs *arguments) {
    JavaVM *second;
    call(env, "startThreads");
    visit_from_a_thread();
    count_vms();
    printf("destroy %d\n", (*vm)->DestroyJavaVM(vm));
    count_vms();
    visit_from_a_thread();
    printf("create after the end %d\n", JNI_CreateJavaVM(&second, (void **)&env, arguments));
    for (size_t i = 0; i < sizeof canaries / sizeof *canaries; i++) {
        if (canaries[i]) puts("a thread-local variable is overwritten");
    }
}

static void on_fault(int signal, siginfo_t *fault, void *context) {
    puts("fault handler");
    mprotect(fault->si_addr, 1, PROT_READ);
}

static void touch_a_closed_page(void) {
    volatile char *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    printf("read %d\n", *page);
}

static void occupy(size_t address) {
    mmap((void *)address, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

int main(int count, char **words) {
    JavaVMOption options[MAX_OPTIONS] = {{"exit", on_vm_exit}, {"abort", on_vm_abort}, {"vfprintf", on_vm_print}};
    JavaVMInitArgs arguments = {JNI_VERSION_10, 3, options, JNI_FALSE};
    struct sigaction fault_action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    const char *scene = words[1];
    JNIEnv *env;
    setvbuf(stdout, NULL, _IONBF, 0);
    for (int i = 2; i < count; i++) options[arguments.nOptions++].optionString = words[i];
    arguments.ignoreUnrecognized = !strcmp(scene, "lenient");
    if (!strcmp(scene, "version")) arguments.version = 0x7f0000;
    /* The kernel puts the heap of a program that is not position-independent anywhere in the first gigabyte. */
    if (!strcmp(scene, "crowded")) occupy(0x10200000);
    if (!strcmp(scene, "blocked")) occupy(0x10000000);
    if (!strcmp(scene, "fault")) sigaction(SIGSEGV, &fault_action, NULL);

    count_vms();
    jint created = JNI_CreateJavaVM(&vm, (void **)&env, &arguments);
    printf("create %d\n", created);
    if (created != JNI_OK) return 0;
    if (!strcmp(scene, "life")) live_and_die(env, &arguments);
    if (!strcmp(scene, "twice")) printf("create again %d\n", JNI_CreateJavaVM(&vm, (void **)&env, &arguments));
    if (!strcmp(scene, "exit")) call(env, "exit");
    if (!strcmp(scene, "crowded")) call(env, "loadClasses");
    if (!strcmp(scene, "fault")) touch_a_closed_page();
    if (!strcmp(scene, "abort")) (*env)->FatalError(env, "100% fatal");
    return 0;
}
