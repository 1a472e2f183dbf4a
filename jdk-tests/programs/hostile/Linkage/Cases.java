/** Scripts for {@link Linkage}: a title, classes for the {@link Assembler}, and the code of T.run. */
final class Cases {
    static final String ALL = """
        super call past a static method
        class public A
        method public m ()$: ldc text A; areturn
        class public B extends A
        method public m ()$: ldc text B; areturn
        class public C extends B
        method public static m ()$: ldc text C; areturn
        class public T extends C
        run: make T; invokespecial A m ()$; areturn

        super call that meets a private method
        class public A
        method public m ()$: ldc text A; areturn
        class public B extends A
        method private m ()$: ldc text B; areturn
        class public T extends B
        run: make T; invokespecial A m ()$; areturn

        super call that meets an abstract method
        class public A
        method public m ()$: ldc text A; areturn
        class public abstract B extends A
        method public abstract m ()$
        class public T extends B
        run: make T; invokespecial A m ()$; areturn

        virtual call of an interface's method that a protected one implements
        interface public I
        method public abstract m ()$
        class public abstract A implements I
        class public B extends A
        method protected m ()$: ldc text B; areturn
        run: make B; invokevirtual A m ()$; areturn

        interface call of a protected method, after a virtual one
        interface public I
        method public abstract m ()$
        class public abstract A implements I
        class public B extends A
        method protected m ()$: log B; aconst_null; areturn
        run: make B; dup; invokevirtual A m ()$; pop; invokeinterface +I m ()$; areturn

        conflicting defaults
        interface public I
        method public m ()$: ldc text I; areturn
        interface public J
        method public m ()$: ldc text J; areturn
        class public A implements I J
        run: make A; invokevirtual A m ()$; areturn

        super call through a static forwarder
        interface public I
        method public m ()$: ldc text I; areturn
        method public static forward (LI;)$: aload_0; invokespecial +I m ()$; areturn
        class public A implements I
        method public m ()$: ldc text A; areturn
        run: make A; invokestatic +I forward (LI;)$; areturn

        super call of null through a static forwarder
        interface public I
        method public m ()$: ldc text I; areturn
        method public static forward (LI;)$: aload_0; invokespecial +I m ()$; areturn
        run: aconst_null; invokestatic +I forward (LI;)$; areturn

        super call of a stranger through a static forwarder
        interface public I
        method public m ()$: ldc text I; areturn
        method public static forward (LI;)$: aload_0; invokespecial +I m ()$; areturn
        run: make T; invokestatic +I forward (LI;)$; areturn

        super call in an interface, of a receiver that has only its superinterface
        interface public I
        method public m ()$: ldc text I; areturn
        interface public J implements I
        method public n (@)$: aload_1; invokespecial +I m ()$; areturn
        class public A implements I
        class public B implements J
        run: make B; make A; invokeinterface +J n (@)$; areturn

        super call of Object's method in an interface
        interface public I
        method public static same (LI;)Z: aload_0; aconst_null; invokespecial java/lang/Object equals (@)Z; ireturn
        class public T implements I
        method public equals (@)Z: iconst_1; ireturn
        run: make T; invokestatic +I same (LI;)Z; box; areturn

        no implementation
        interface public I
        method public abstract m ()$
        class public A implements I
        run: make A; invokeinterface +I m ()$; areturn

        not an implementer
        interface public I
        method public abstract m ()$
        run: make T; invokeinterface +I m ()$; areturn

        Object's method through an interface that the receiver lacks
        interface public I
        run: make T; invokeinterface +I hashCode ()I; box; areturn

        Object's method through an interface, overridden by a protected one
        interface public I
        class public T implements I
        method protected toString ()$: ldc text T; areturn
        run: make T; invokeinterface +I toString ()$; areturn

        Object's method through an interface, overridden by a package-private one
        interface public I
        class public T implements I
        method hashCode ()I: iconst_1; ireturn
        run: make T; invokeinterface +I hashCode ()I; box; areturn

        Object's final method through an interface
        interface public I
        class public T implements I
        run: make T; invokeinterface +I getClass ()Ljava/lang/Class;; areturn

        Object's protected method through an interface
        interface public I
        class public T implements I
        run: make T; invokeinterface +I clone ()@; areturn

        null receiver of a missing method
        run: aconst_null; invokevirtual T gone ()$; areturn

        null receiver of a missing field
        run: aconst_null; getfield T gone $; areturn

        static method called virtually
        run: make T; invokevirtual T run ()@; areturn

        instance method called statically
        run: invokestatic T toString ()$; areturn

        instance method called through an interface, but static
        interface public I
        method public static m ()$: ldc text I; areturn
        class public T implements I
        run: make T; invokeinterface +I m ()$; areturn

        static method called specially
        run: make T; invokespecial T run ()@; areturn

        interface's static method through a class
        interface public I
        method public static m ()$: ldc text I; areturn
        class public T implements I
        run: invokestatic T m ()$; areturn

        class called as an interface
        run: make T; invokeinterface +T toString ()$; areturn

        interface called as a class
        interface public I
        class public T implements I
        run: make T; invokevirtual I toString ()$; areturn

        inherited constructor
        class public A
        method public <init> (I)V: aload_0; invokespecial java/lang/Object <init> ()V; return
        class public B extends A
        run: new B; dup; iconst_0; invokespecial B <init> (I)V; areturn

        unbound native method
        class public T
        method public static native m ()$
        run: invokestatic T m ()$; areturn

        overriding a final method
        class public A
        method public final m ()V: return
        class public B extends A
        method public m ()V: return
        run: make B; areturn

        hiding a final method
        class public A
        method public final m ()V: return
        class public B extends A
        method public static m ()V: return
        run: make B; pop; aconst_null; areturn

        a final method of another package
        class public p/A
        method final m ()V: return
        class public B extends p/A
        method public m ()V: return
        run: make B; pop; aconst_null; areturn

        overriding past a final method of another package
        class public p/A
        method public m ()$: ldc text A; areturn
        class public p/B extends p/A
        method final m ()$: ldc text B; areturn
        method public both ()$: aload_0; invokevirtual p/B m ()$; invokestatic Linkage note ($)V; aload_0; invokevirtual p/A m ()$; areturn
        class public C extends p/B
        method public m ()$: ldc text C; areturn
        run: make C; invokevirtual p/B both ()$; areturn

        overriding a final method that another package has passed
        class public p/A
        method public m ()V: return
        class public p/B extends p/A
        method final m ()V: return
        class public C extends p/B
        method public m ()V: return
        class public p/D extends C
        method public m ()V: return
        run: make p/D; areturn

        package-private methods of three packages below a public one
        class public p/A
        method public m ()$: ldc text A; areturn
        class public q/B extends p/A
        method m ()$: ldc text B; areturn
        class public T extends q/B
        method m ()$: ldc text T; areturn
        class public r/D extends T
        method public m ()$: ldc text D; areturn
        run: make r/D; invokevirtual T m ()$; areturn

        extending a final class
        class public final A
        class public B extends A
        run: ldc class B; areturn

        extending an interface
        interface public I
        class public B extends I
        run: ldc class B; areturn

        implementing a class
        class public B implements T
        run: ldc class B; areturn

        extending a class of another package
        class p/A
        class public B extends p/A
        run: ldc class B; areturn

        circle
        class public A extends B
        class public B extends A
        run: ldc class A; areturn

        its own superclass
        class public A extends A
        run: ldc class A; areturn

        missing superclass
        class public A extends Gone
        run: ldc class A; areturn

        missing element class
        run: ldc class [[LGone;; areturn

        inaccessible element class
        class p/A
        run: iconst_0; anewarray [Lp/A;; areturn

        package that its module keeps
        run: ldc class jdk/internal/misc/Unsafe; areturn

        casting null to a missing class
        run: aconst_null; checkcast Gone; instanceof Gone; box; areturn

        negative array of a missing class
        run: ldc -1; anewarray Gone; areturn

        sealed class
        class public A PermittedSubclasses B
        class public C extends A
        run: ldc class C; areturn

        sealed interface, from another loader
        interface public I PermittedSubclasses C
        loader
        class public C implements I
        run: ldc class C; areturn

        sealed class, from another package
        class public p/A PermittedSubclasses C
        class C extends p/A
        run: ldc class C; areturn

        sealed too early to count
        class public A version 59 PermittedSubclasses B
        class public C extends A
        run: ldc class C; areturn

        nestmate
        class public A NestMembers T
        field private static x I = 7
        class public T NestHost A
        run: getstatic A x I; box; areturn

        nest that does not list its member
        class public A NestMembers B
        field private static x I = 7
        class public T NestHost A
        run: getstatic A x I; box; areturn

        missing nest host
        class public A NestHost Gone
        method private static m ()$: ldc text A; areturn
        class public T NestHost Gone
        run: invokestatic A m ()$; areturn

        private method of a nestmate interface
        interface public I NestMembers T
        method private m ()$: ldc text I; areturn
        class public T implements I NestHost I
        method public m ()$: ldc text T; areturn
        run: make T; invokeinterface +I m ()$; areturn

        private method of an interface that the receiver lacks
        interface public I NestMembers T
        method private m ()$: ldc text I; areturn
        class public T NestHost I
        run: make T; invokeinterface +I m ()$; areturn

        same package in another loader
        class public A
        field static x I
        loader
        run: getstatic A x I; box; areturn

        protected field through a sibling
        class public p/A
        field protected x I
        class public B extends p/A
        class public T extends p/A
        run: make B; getfield B x I; box; areturn

        protected static field through a sibling
        class public p/A
        field protected static x I = 3
        class public B extends p/A
        class public T extends p/A
        run: getstatic B x I; box; areturn

        protected constructor
        class public p/A
        method protected <init> ()V: aload_0; invokespecial java/lang/Object <init> ()V; return
        class public T extends p/A
        run: make p/A; areturn

        interface's field before the superclass's
        class public A
        field public static x I = 1
        method static <clinit> ()V: log A; return
        interface public I
        field public static final x I = 2
        method static <clinit> ()V: log I; return
        class public B extends A implements I
        method static <clinit> ()V: log B; return
        run: getstatic B x I; box; areturn

        static field as an instance's
        class public A
        field public static x I
        method static <clinit> ()V: log A; return
        run: aconst_null; getfield A x I; box; areturn

        final field of another class
        class public A
        field public static final x I
        method static <clinit> ()V: log A; return
        run: iconst_1; putstatic A x I; aconst_null; areturn

        final field outside its initialiser
        class public T
        field static final x I = 4
        run: iconst_1; putstatic T x I; getstatic T x I; box; areturn

        final field outside its initialiser, in an old class
        class public T version 52
        field static final x I = 4
        run: getstatic T x I; ldc 9; putstatic T x I; box; areturn

        narrow constants
        class public T
        field static flag Z = 2
        field static small B = 511
        field instance I = 5
        run: getstatic T flag Z; box; invokestatic java/lang/String valueOf (@)$; invokestatic Linkage note ($)V; getstatic T small B; box; areturn

        narrow field
        class public T
        field flag Z
        run: make T; dup; ldc 6; putfield T flag Z; getfield T flag Z; box; areturn

        narrow static field
        class public T
        field static letter C
        run: ldc -2; putstatic T letter C; getstatic T letter C; box; areturn

        narrow result
        class public T
        method static m ()B: ldc 384; ireturn
        run: invokestatic T m ()B; box; areturn

        narrow argument
        class public T
        method static m (Z)I: iload_0; ireturn
        run: ldc 258; invokestatic T m (Z)I; box; areturn

        abstract class made
        class public abstract A
        method static <clinit> ()V: log A; return
        run: make A; areturn

        order of initialisers
        interface public I
        method public m ()V: return
        method static <clinit> ()V: log I; return
        interface public J implements I
        method static <clinit> ()V: log J; return
        interface public K
        method private n ()V: return
        method static <clinit> ()V: log K; return
        class public A
        method static <clinit> ()V: log A; return
        class public B extends A implements J K
        method static <clinit> ()V: log B; return
        run: make B; pop; aconst_null; areturn

        failing superinterface
        interface public I
        method public m ()V: return
        method static <clinit> ()V: aconst_null; athrow
        class public A implements I
        run: make A; areturn

        initialiser that is not static, in an old class
        class public A version 50
        method <clinit> ()V: log A; return
        run: make A; pop; aconst_null; areturn

        initialiser with a parameter, in an old class
        class public A version 50
        method static <clinit> (I)V: log A; return
        run: make A; pop; aconst_null; areturn

        unverifiable class
        class public A
        method static m ()I: return
        run: make A; areturn

        operands that a stack map gives up
        class public T
        method static m (I)$: iload_0; ifeq wide; ldc text dead; ldc 4096; goto both; frame wide; lconst_1; frame both top top; ldc text live; invokestatic java/lang/System gc ()V; areturn
        run: iconst_0; invokestatic T m (I)$; iconst_1; invokestatic T m (I)$; invokevirtual java/lang/String concat ($)$; areturn

        operands above one that a stack map gives up
        class public T
        method static m (I)I: iload_0; ifeq other; ldc text dead; ldc 5; goto both; frame other; ldc 4096; ldc 6; frame both top int; dup; swap; pop; ireturn
        run: iconst_0; invokestatic T m (I)I; pop; iconst_1; invokestatic T m (I)I; box; areturn

        popping an operand that a stack map gives up
        run: iconst_0; frame here top; pop; aconst_null; areturn

        popping a long that a stack map gives up
        run: lconst_1; frame here top top; pop2; aconst_null; areturn

        swapping with an operand that a stack map gives up
        run: iconst_0; aconst_null; frame here top null; swap; aconst_null; areturn

        two operands declared as a long
        run: iconst_0; iconst_0; frame here long; aconst_null; areturn

        half a long given up
        run: lconst_1; frame here top; aconst_null; areturn

        unverifiable class that is only named
        class public A
        method static m ()I: return
        run: ldc class A; areturn

        missing member of an unverifiable class
        class public A
        method static m ()I: return
        run: invokestatic A gone ()@; areturn

        null receiver of an unverifiable class
        class public A
        method n ()I: return
        run: aconst_null; invokevirtual A n ()I; box; areturn

        null owner of an unverifiable class
        class public A
        field x I
        method n ()I: return
        run: aconst_null; getfield A x I; box; areturn

        malformed class
        class public A
        field public private x I
        run: ldc class A; areturn

        class from the future
        class public A version 99
        run: ldc class A; areturn

        missing catch type
        class public T version 50
        run: aconst_null; athrow; catch Gone; areturn

        inaccessible catch type
        class p/E extends java/lang/Error
        class public T version 50
        run: aconst_null; athrow; catch p/E; areturn

        loaders disagree on a field's type
        class public V
        class public A
        field public static x LV;
        method static <clinit> ()V: make V; putstatic A x LV;; return
        loader
        class public V
        run: make V; pop; make A; pop; getstatic A x LV;; areturn

        loaders come to disagree on a parameter's type
        class public V
        class public A
        method public static m (LV;)V: make V; log A; return
        loader
        class public V
        run: make V; invokestatic A m (LV;)V; aconst_null; areturn

        loaders disagree on an overriding method
        class public V
        class public A
        method public m ([LV;)V: return
        method static <clinit> ()V: make V; return
        loader
        class public V
        class public B extends A
        method public m ([LV;)V: return
        run: make V; make A; make B; pop; aconst_null; areturn

        loaders disagree on an implementing method
        class public V
        interface public I
        method public abstract m (LV;)V
        method public static n ()V: make V; return
        loader
        class public V
        class public B implements I
        method public m (LV;)V: return
        run: make V; invokestatic +I n ()V; make B; pop; aconst_null; areturn

        loaders disagree on a method of one of the JDK's interfaces
        class public A
        method static <clinit> ()V: make javax/security/auth/Subject; return
        loader
        class public javax/security/auth/Subject
        class public B implements java/security/Principal
        method public implies (Ljavax/security/auth/Subject;)Z: iconst_0; ireturn
        run: make A; make javax/security/auth/Subject; log before; make B; pop; aconst_null; areturn

        loaders disagree on a method of the JDK's that implements an interface's
        class public A
        method static <clinit> ()V: make javax/security/auth/Subject; return
        loader
        class public javax/security/auth/Subject
        interface public I
        method public abstract implies (Ljavax/security/auth/Subject;)Z
        interface public J implements java/security/Principal
        class public B implements J I
        run: make A; make javax/security/auth/Subject; log before; make B; pop; aconst_null; areturn

        dynamic constant
        run: ldc dynamic x @ BOOTSTRAP text value; areturn

        dynamic constant of a primitive type
        run: ldc dynamic x I BOOTSTRAP 300; box; areturn

        dynamic constant of too narrow a type
        run: ldc dynamic x B BOOTSTRAP 300; box; areturn

        dynamic constant of the wrong type
        run: ldc dynamic x $ BOOTSTRAP 1; areturn

        dynamic constant of a missing type
        run: ldc dynamic x LGone! BOOTSTRAP 1; areturn

        dynamic constant within another
        run: ldc dynamic x @ BOOTSTRAP dynamic y I BOOTSTRAP 4; areturn

        dynamic constant that throws an exception
        run: ldc dynamic x @ BOOTSTRAP class java/io/IOException; areturn

        dynamic constant that throws an error
        run: ldc dynamic x @ BOOTSTRAP class java/lang/Error; areturn

        dynamic constant that throws a linkage error
        run: ldc dynamic x @ BOOTSTRAP class java/lang/VerifyError; areturn

        call site that throws an exception
        run: invokedynamic x ()@ BOOTSTRAP class java/io/IOException; areturn

        call site that throws an error
        run: invokedynamic x ()@ BOOTSTRAP class java/lang/Error; areturn

        call site that is none
        run: invokedynamic x ()@ BOOTSTRAP 1; areturn

        call site of the wrong type
        run: invokedynamic x ()$ BOOTSTRAP handle invokestatic T run ()@; areturn

        call site with a missing argument
        run: invokedynamic x ()@ BOOTSTRAP class Gone; areturn

        call site of a missing type
        run: invokedynamic x ()LGone! BOOTSTRAP 1; areturn

        method type with an inaccessible class
        class p/A
        run: ldc type (Lp/A;)V; areturn

        handle of a missing method
        run: ldc handle invokestatic T gone ()V; areturn

        handle of a missing field
        run: ldc handle getstatic T gone I; areturn

        handle of the wrong kind of method
        run: ldc handle invokevirtual T run ()@; areturn

        handle of the wrong kind of field
        class public T
        field static x I
        run: ldc handle getfield T x I; areturn

        handle of a private method
        class public A
        method private static m ()V: return
        run: ldc handle invokestatic A m ()V; areturn

        handle that writes a final field
        class public T
        field static final x I
        run: ldc handle putstatic T x I; areturn

        handle of a protected method
        class public p/A
        method protected m ()V: return
        class public T extends p/A
        run: ldc handle invokevirtual p/A m ()V; areturn

        handle of an abstract class's constructor
        class public abstract A
        run: ldc handle construct A <init> ()V; invokevirtual java/lang/invoke/MethodHandle invoke ()@; areturn

        handle of an interface's method, as a class's
        interface public I
        method public static m ()V: return
        run: ldc handle invokestatic I m ()V; areturn

        handle that initialises when it is called
        class public A
        method static <clinit> ()V: log A; return
        method public static m ()$: ldc text m; areturn
        run: ldc handle invokestatic A m ()$; log resolved; invokevirtual java/lang/invoke/MethodHandle invoke ()@; areturn

        what exiting another monitor leaves locked
        class public T version 50
        method static m (@@)V: aload_0; monitorenter; aload_1; monitorexit; return
        method static tried (@)V: aload_0; make T; invokestatic T m (@@)V; return; catch java/lang/Throwable; log thrown; return
        run: make T; dup; invokestatic T tried (@)V; invokestatic java/lang/Thread holdsLock (@)Z; box; areturn

        exiting the caller's monitor instead
        class public T version 50
        method static m (@@)V: aload_0; monitorenter; aload_1; monitorexit; return
        method synchronized tried (@)Z: aload_1; aload_0; invokestatic T m (@@)V; iconst_0; ireturn; catch java/lang/Throwable; aload_0; invokestatic java/lang/Thread holdsLock (@)Z; ireturn
        run: make T; make T; invokevirtual T tried (@)Z; box; areturn

        exiting monitors in the order of entry
        run: make T; dup; astore_0; monitorenter; make T; dup; astore_1; monitorenter; aload_0; monitorexit; aload_1; monitorexit; aload_0; invokestatic java/lang/Thread holdsLock (@)Z; box; areturn

        synchronized method that exits its monitor
        class public T
        method synchronized m ()V: aload_0; monitorexit; return
        run: make T; invokevirtual T m ()V; aconst_null; areturn
        """;
}
