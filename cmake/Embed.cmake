# Puts a file's bytes into a target, from `symbol` to `symbol`_end. The assembler does that far more
# quickly than the compiler would an array.
function(embed_file target symbol file)
  set(source ${PROJECT_BINARY_DIR}/embedded/${symbol}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
asm(R"(
  .pushsection .rodata
  .globl @symbol@, @symbol@_end
  .hidden @symbol@, @symbol@_end
  .balign 16
@symbol@:
  .incbin "@file@"
@symbol@_end:
  .popsection
)");
]])
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} TARGET_DIRECTORY ${target}
    PROPERTIES OBJECT_DEPENDS ${file} SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
