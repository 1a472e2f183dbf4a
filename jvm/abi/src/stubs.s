# The bodies of the stubs that stub_list.rs lists. `.org` refuses a stub that outgrows its room.

.macro spill_arguments base, offset
    mov [\base + \offset], rdi
    mov [\base + \offset + 8], rsi
    mov [\base + \offset + 16], rdx
    mov [\base + \offset + 24], rcx
    mov [\base + \offset + 32], r8
    mov [\base + \offset + 40], r9
.endm

.macro load_arguments base, offset
    mov rdi, [\base + \offset]
    mov rsi, [\base + \offset + 8]
    mov rdx, [\base + \offset + 16]
    mov rcx, [\base + \offset + 24]
    mov r8, [\base + \offset + 32]
    mov r9, [\base + \offset + 40]
.endm

# Completes an Exit under the return address, and links it.
.macro link_exit
    push rbp
    mov rbp, rsp
    push {exit_kind}
    push qword ptr [r15 + {anchor}]
    mov [r15 + {anchor}], rsp
.endm

.macro unlink_exit_and_return
    mov r11, [rbp - 16]
    mov [r15 + {anchor}], r11
    leave
    ret
.endm

# Finds in r11 the method of the MemberName that is the last argument.
.macro load_linked_method
    spill_arguments r15, {arguments}
    mov r11d, [rax + {argument_count}]
    mov r11d, [r15 + r11 * 8 + {arguments} - 8]
    mov r10d, dword ptr [{member_target}]
    mov r11d, [r10 + r11 * 8]
.endm

# Rust's version of a method-handle stub throws the NullPointerException.
.macro check_receiver
    test edi, edi
    jz .Lenter_rust
.endm

.pushsection .text.jvm_stubs, "ax"
.balign {page}
.globl jvm_stub_page
.hidden jvm_stub_page
jvm_stub_page:

.org jvm_stub_page + {call_java}, 0xcc
    push rbp
    mov rbp, rsp
    push rbx
    push r12
    push r13
    push r14
    push r15
    mov r15, rdi
    mov rax, rsi
    mov r11, rdx
    load_arguments r15, {arguments}
.org jvm_stub_page + {returned_to_rust} - 3, 0x90
    call r11
    xor edx, edx
.Lleave_java:
    lea rsp, [rbp - 40]
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbx
    pop rbp
    ret

.org jvm_stub_page + {thrown_to_rust}, 0xcc
    mov edx, 1
    jmp .Lleave_java

.org jvm_stub_page + {enter_rust}, 0xcc
.Lenter_rust:
    spill_arguments r15, {arguments}
    link_exit
    mov rdi, r15
    mov rsi, rax
    mov rdx, rsp
    and rsp, -16
    call qword ptr [{rust_entry}]
    unlink_exit_and_return

.org jvm_stub_page + {call_runtime}, 0xcc
    link_exit
    sub rsp, {registers_size}
    spill_arguments rsp, 0
    mov [rsp + 48], rax
    mov [rsp + 56], rbx
    mov [rsp + 64], r10
    movq qword ptr [rsp + 72], xmm0
    movq qword ptr [rsp + 80], xmm1
    mov rbx, rsp
    mov rdi, r15
    mov rsi, rsp
    and rsp, -16
    call r11
    load_arguments rbx, 0
    mov rax, [rbx + 48]
    mov r10, [rbx + 64]
    movq xmm0, qword ptr [rbx + 72]
    movq xmm1, qword ptr [rbx + 80]
    mov rbx, [rbx + 56]
    unlink_exit_and_return

.org jvm_stub_page + {invoke_basic}, 0xcc
    check_receiver
    mov eax, dword ptr [{handle_form}]
    mov r11d, [rax + rdi * 8]
    mov eax, dword ptr [{form_entry}]
    mov r11d, [rax + r11 * 8]
    mov eax, dword ptr [{member_target}]
    mov eax, [rax + r11 * 8]
    jmp qword ptr [rax]

.org jvm_stub_page + {link_to_static}, 0xcc
.Llink_to_static:
    load_linked_method
    mov eax, r11d
    jmp qword ptr [rax]

.org jvm_stub_page + {link_to_special}, 0xcc
    check_receiver
    jmp .Llink_to_static

.org jvm_stub_page + {link_to_virtual}, 0xcc
    check_receiver
    load_linked_method
    mov ebx, [r11 + {table_offset}]
    test ebx, ebx
    jz .Lselect_and_jump
    mov r10d, [rdi * 8]
    mov eax, [r10 + rbx]
    jmp qword ptr [rax]

.org jvm_stub_page + {link_to_interface}, 0xcc
    check_receiver
    load_linked_method
.Lselect_and_jump:
    mov r10d, [rdi * 8]
    mov r12, rax
    call .Lselect_interface
    test eax, eax
    jz 2f
    jmp qword ptr [rax]
2:  mov rax, r12
    jmp .Lenter_rust

.org jvm_stub_page + {select_interface}, 0xcc
.Lselect_interface:
    mov ebx, [r10 + {selections}]
    imul eax, r11d, {selection_hash}
    shr eax, 16
2:  and eax, [rbx]
    cmp r11d, [rbx + rax + {selection_entries}]
    jne 3f
    mov eax, [rbx + rax + {selection_entries} + 4]
    ret
3:  cmp dword ptr [rbx + rax + {selection_entries}], 0
    lea eax, [rax + 8]
    jne 2b
    xor eax, eax
    ret

.org jvm_stub_page + {is_subtype}, 0xcc
    push rax
2:  cmp r10d, r11d
    je 6f
    mov eax, [r11 + {depth}]
    cmp eax, {display_depth}
    je 3f
    cmp r11d, [r10 + rax * 4 + {display}]
    pop rax
    ret
3:  mov eax, [r11 + {component}]
    test eax, eax
    jz 4f
    mov r11d, eax                       # Arrays compare their components.
    mov r10d, [r10 + {component}]
    test r10d, r10d
    jnz 2b
    jmp 7f
4:  mov r10d, [r10 + {secondaries}]
5:  mov eax, [r10]
    add r10d, 4
    cmp eax, r11d
    je 6f
    test eax, eax
    jnz 5b
7:  test rsp, rsp
6:  pop rax
    ret

.org jvm_stub_page + {try_lock}, 0xcc
    mov r11, [r15 + {lock_top}]
    cmp r11, [r15 + {lock_end}]
    je 3f
    lea r10d, [rbp + {recursive}]
    cmp edi, [r11 - 8]
    je 2f
    mov r10d, [rdi * 8]
    mov r10d, [r10 + {sole_locker}]
    cmp r10d, [r15 + {locker}]
    jne 4f
    test byte ptr [rdi * 8 + {mark}], {locked}
    jnz 3f
    or byte ptr [rdi * 8 + {mark}], {locked}
5:  mov r10d, ebp
2:  mov [r11], edi
    mov [r11 + 4], r10d
    add r11, 8
    mov [r15 + {lock_top}], r11
    xor r10d, r10d
    ret
4:  cmp r10d, {many_lockers}
    jne 3f
    lock bts dword ptr [rdi * 8 + {mark}], {locked} - 1
    jnc 5b
3:  test rsp, rsp
    ret

.org jvm_stub_page + {try_unlock}, 0xcc
    mov r11, [r15 + {lock_top}]
    cmp edi, [r11 - 8]
    jne 3f
    test byte ptr [r11 - 4], {recursive}
    jnz 2f
    and byte ptr [rdi * 8 + {mark}], ~{locked}
    movzx r10d, word ptr [rdi * 8 + {mark} + 1]
    cmp word ptr [r10 * 2 + {wake_counts}], 0
    jne 4f
2:  sub r11, 8
    mov [r15 + {lock_top}], r11
    xor r10d, r10d
3:  ret
    # Someone may need waking. Take the monitor back for Rust to release, unless another holder will see to it.
4:  lock bts dword ptr [rdi * 8 + {mark}], {locked} - 1
    jc 2b
    test rsp, rsp
    ret

.org jvm_stub_page + {guard_receiver}, 0xcc
    test edi, edi
    jz 2f
    test byte ptr [rdi * 8], {twin_bit}
    jnz 3f
2:  jmp qword ptr [rax + {own_entry}]
3:  or eax, {for_hook}
    jmp .Lenter_rust

.org jvm_stub_page + {enter_native}, 0xcc
    link_exit
    mov r10, rsp
    push qword ptr [r15 + {arguments} + 56]
    push qword ptr [r15 + {arguments} + 48]
    .irp register, r9, r8, rcx, rdx, rsi, rdi
    push \register
    .endr
    mov rdi, r15
    mov rsi, rax
    mov rdx, r10
    mov rcx, rsp
    and rsp, -16
    call qword ptr [{native_entry}]
    unlink_exit_and_return

# It pushes the barrier again, which then becomes the true link.
.org jvm_stub_page + {pass_barrier}, 0xcc
    push {barrier_return}
    push rbp
    mov rbp, rsp
    mov rbx, rax
    mov rdi, r15
    and rsp, -16
    call qword ptr [{barrier_entry}]
    mov rax, rbx
    leave
    pop rcx
    jmp rcx

.org jvm_stub_page + {page}, 0xcc
.popsection
