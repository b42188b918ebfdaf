# The preview sheet's font goes into the program, so that no font is needed at run time.
# The assembler embeds it, which is far quicker than compiling an array.
foreach(weight Regular Medium)
  # A font suits any processor, so a cross build takes the host's.
  find_file(CUDAKIT_FONT_${weight} Roboto-${weight}.ttf REQUIRED NO_CMAKE_FIND_ROOT_PATH
    PATHS /usr/share/fonts/truetype/roboto/unhinted/RobotoTTF
    DOC "Roboto ${weight}, from Debian's fonts-roboto-unhinted")
  set(font ${CUDAKIT_FONT_${weight}})
  string(TOLOWER cudakit_font_${weight} symbol)
  set(source ${PROJECT_BINARY_DIR}/fonts/${symbol}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
asm(R"(
  .pushsection .rodata
  .globl @symbol@
  .hidden @symbol@
  .balign 16
@symbol@:
  .incbin "@font@"
  .popsection
)");
]])
  target_sources(cudakit_objects PRIVATE ${source})
  set_source_files_properties(${source} TARGET_DIRECTORY cudakit_objects
    PROPERTIES OBJECT_DEPENDS ${font} SKIP_PRECOMPILE_HEADERS ON)
endforeach()
